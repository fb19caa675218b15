package sim

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// The catalogue is invented. Each Kubernetes version brings a version of each add-on, as its default.
var addonCatalogue = map[string]struct {
	behind int // the add-on's minor version is the Kubernetes one less this
	lasts  int // how many later Kubernetes versions list it too
}{
	"aws-ebs-csi-driver": {0, 99},
	"coredns":            {9, 1},
	"kube-proxy":         {0, 2},
	"vpc-cni":            {5, 3},
}

// AddonVersion is an add-on's default version on a Kubernetes version. The next one lists coredns's too,
// the next two kube-proxy's, the next three vpc-cni's, and all that follow aws-ebs-csi-driver's.
func AddonVersion(name, kubernetes string) string {
	return fmt.Sprintf("v1.%d.0-eksbuild.1", minor(kubernetes)-addonCatalogue[name].behind)
}

// SetAddon installs or updates an add-on at once. An empty version keeps the installed one, or else is the default.
// Any name and version will do, as an installed version may be unlisted (amazon-vpc-cni-k8s#3509).
func (s *Sim) SetAddon(cluster, name, version string) {
	defer s.lock()()
	if c := s.clusters[cluster]; c != nil {
		c.addons[name] = cmp.Or(version, c.addons[name], AddonVersion(name, c.Version))
	}
}

// RemoveAddon deletes an add-on at once.
func (s *Sim) RemoveAddon(cluster, name string) {
	defer s.lock()()
	if c := s.clusters[cluster]; c != nil {
		delete(c.addons, name)
	}
}

// Addons returns the versions of a cluster's add-ons, by name.
func (s *Sim) Addons(cluster string) map[string]string {
	defer s.lock()()
	if c := s.clusters[cluster]; c != nil {
		return maps.Clone(c.addons)
	}
	return nil
}

func (s *Sim) listAddons(r *request, c *cluster) (any, *apiError) {
	return listing(r, "addons", slices.Sorted(maps.Keys(c.addons))), nil
}

func (s *Sim) describeAddon(r *request, c *cluster) (any, *apiError) {
	name := r.PathValue("addon")
	if c.addons[name] == "" {
		return nil, notFound("No addon: %s found in cluster: %s", name, c.Name)
	}
	return object{"addon": object{"addonName": name, "clusterName": c.Name, "addonVersion": c.addons[name], "status": "ACTIVE"}}, nil
}

// describeAddonVersions lists the newest first, in pages so short that one add-on's versions span them.
func (s *Sim) describeAddonVersions(r *request) (any, *apiError) {
	type entry struct {
		name    string
		version object
	}
	var all []entry
	query := r.URL.Query()
	oldest, _, newest := s.catalogue()
	for _, name := range slices.Sorted(maps.Keys(addonCatalogue)) {
		for n := newest; n >= oldest && cmp.Or(query.Get("addonName"), name) == name; n-- {
			var compatible []object
			for k := n; k <= min(n+addonCatalogue[name].lasts, newest); k++ {
				if version := fmt.Sprint("1.", k); cmp.Or(query.Get("kubernetesVersion"), version) == version {
					compatible = append(compatible, object{"clusterVersion": version, "platformVersions": []string{"*"}, "defaultVersion": k == n})
				}
			}
			if compatible != nil {
				all = append(all, entry{name, object{"addonVersion": AddonVersion(name, fmt.Sprint("1.", n)), "compatibilities": compatible}})
			}
		}
	}
	entries, next := page(all, query.Get("nextToken"), 3)
	versions := map[string][]object{}
	for _, e := range entries {
		versions[e.name] = append(versions[e.name], e.version)
	}
	addons := []object{}
	for _, name := range slices.Sorted(maps.Keys(versions)) {
		addons = append(addons, object{"addonName": name, "addonVersions": versions[name]})
	}
	return paged("addons", addons, next), nil
}
