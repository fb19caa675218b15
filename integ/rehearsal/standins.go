package rehearsal

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/cfn-eks/cfn-eks/integ/stack"
	"github.com/cfn-eks/cfn-eks/template"
)

// standIns gives the handler something that it can read for each value that is not known offline.
type standIns struct {
	assumed map[string]bool   // for the reader
	chosen  map[string]string // by format and symbol
}

var symbol = regexp.MustCompile(`\$\{[^}]*}`)

// By the key in lower case. Equal symbols get equal stand-ins, so that a change shows.
// The public range is an arbitrary one, since EKS refuses those that are reserved.
var standInFormats = map[string]string{
	"publicaccesscidrs": "52.93.%d.0/24", "privateaccesscidrs": "10.254.%d.0/24",
	"cidrs": "192.168.%d.0/24", "serviceipv4cidr": "172.31.%d.0/24",
	"name": "assumed-%d", "fargateprofilename": "assumed-%d", "clustername": "assumed-%d", "confirm": "assumed-%d",
}

// What rules out the least. Any other setting that is not known is left to its default.
var guesses = map[string]any{"endpointprivateaccess": "true", "authenticationmode": "API_AND_CONFIG_MAP", "enabled": "false"}

// The handler takes any text for these, and so a symbol.
var freeText = regexp.MustCompile(`(arns?|cluster|ids|subnets|token|reconcile|namespace|key|value)$`)

// fill copies properties with their stand-ins. It also lists the settings that have none.
func (s *standIns) fill(properties map[string]any) (filled map[string]any, guessed []string) {
	filled, _ = s.value("", properties, &guessed).(map[string]any)
	slices.Sort(guessed)
	return filled, guessed
}

func (s *standIns) value(name string, value any, guessed *[]string) any {
	key, text := strings.ToLower(name), template.Text(value)
	if !symbol.MatchString(text) {
		return value
	}
	switch v := value.(type) {
	case map[string]any:
		m := map[string]any{}
		for name, item := range v {
			switch ids := stack.Strings(item); {
			case key == "tags" || key == "labels":
				item = s.shorten(template.Text(item))
			case strings.EqualFold(name, "subnetIds") && len(ids) == 1 && symbol.MatchString(ids[0]): // it stands for a whole list
				item = []any{ids[0] + "[0]", ids[0] + "[1]"}
			default:
				item = s.value(name, item, guessed)
			}
			if item != nil {
				m[name] = item
			}
		}
		return m
	case []any:
		var list []any
		for _, item := range v {
			list = append(list, s.value(name, item, guessed))
		}
		return list
	}
	switch format := standInFormats[key]; {
	case strings.Contains(format, "/"):
		return s.choose(format, text)
	case format != "" && (key != "confirm" || !strings.HasPrefix(text, "${")):
		return symbol.ReplaceAllStringFunc(text, func(part string) string { return s.choose(format, part) })
	case freeText.MatchString(key):
		return text
	}
	*guessed = append(*guessed, name+": "+text)
	s.assumed[text+" for "+name] = true
	return guesses[key]
}

func (s *standIns) choose(format, unknown string) string {
	if s.chosen[format+unknown] == "" {
		s.chosen[format+unknown] = fmt.Sprintf(format, len(s.chosen)%256)
		s.assumed[unknown+" as "+s.chosen[format+unknown]] = true
	}
	return s.chosen[format+unknown]
}

// shorten keeps a long expression within the length of a tag.
func (s *standIns) shorten(text string) string {
	if len(text) <= 256 {
		return text
	}
	return symbol.ReplaceAllStringFunc(text, func(part string) string { return s.choose("assumed-%d", part) })
}
