package trial

// question is something about AWS that is unconfirmed.
type question struct {
	name, text string
	assumed    bool // the answer by the simulator's defaults
}

var questions = []question{
	// Handled either way. Each is the simulator's switch of that name.
	{"ReplayTokens", "Does a repeated client token return the first result?", false},
	{"AcceptNoOps", "Does EKS accept an upgrade policy that changes nothing?", false},
	{"IgnoreEmptyGroups", "Does an empty list of security groups leave them as they are?", false},
	{"QuickUpdatesHide", "Does a quick update pass without the status UPDATING?", false},
	{"ShowEarly", "Do a running update's values show before it ends?", false},
	{"StaleReads", "Do old values outlive a successful update?", false},
	{"HiddenBusy", "Is a cluster still busy when its upgrade has ended?", true},
	{"CallsPerSecond", "Does EKS throttle a burst of 20 reads?", false},
	{"TwoCertificates", "Does the CA data hold two certificates?", false},
	{"NoDeleteWhileMaking", "Does EKS refuse to delete a cluster that it is creating?", false},
	{"OtherTierName", "Is a change of tier reported under another type than the SDK's?", false},
	{"HideExtended", "Are versions in extended support listed only on request?", false},
	{"StrictSkew", "Must node groups match the cluster before an upgrade?", false},
	{"AllowWideSkew", "May an upgrade leave a node group four versions behind?", false},
	{"NoNodeDowngrade", "Does EKS refuse to take a node group back a version?", false},
	{"InsightsBlock", "Does an insight in ERROR block an upgrade?", false},
	{"NeedsAccessEntry", "Does turning Auto Mode on need eks:CreateAccessEntry?", false},
	{"GatewayByDefault", "Does Auto Mode manage the Gateway API's CRDs by default?", false},
	{"NeedsCDKReads", "Does a cluster's creator need all the EC2 reads of the CDK's role?", false},
	{"ResolveAliases", "Is a KMS alias reported as its key?", false},
	{"UndoReplacementByUpdate", "Is a replacement rolled back with an Update?", false},
	{"RetryFromFailed", "Are a retry's old properties those of the failed attempt?", false},
	{"DeleteFailedLast", "Does a retry delete a failed creation only after the new one?", false},
	{"DeleteWithNewProperties", "Does a replaced resource's Delete carry the new properties?", false},
	{"ReverseRollback", "Does a rollback update dependants first?", false},
	{"UndoUnstarted", "Does a rollback update what the update never reached?", false},
	{"KeepDependencies", "After a failed Delete, does a cleanup leave what it depended on?", false},
	{"SignedEarly", "Is a ResponseURL signed over five seconds before its request?", false},
	{"NoRollbackOpening", "Does a rollback's Update lack its IN_PROGRESS event?", false},
	{"NoCleanupOpening", "Does a cleanup's Delete lack its IN_PROGRESS event?", false},
	{"GenericCleanupType", "Do the events of a cleanup's Delete have a generic type?", false},
	{"SwapSameSecond", "Can an answer's IN_PROGRESS be listed after its COMPLETE?", false},
	{"NestedRemovalCleanup", "Does a nested stack that is removed show its root's cleanup?", false},
	{"CutProperties", "Are an event's properties cut short?", false},
	{"HideProperties", "Do events lack properties?", false},
	{"CutReasons", "Is an event's reason cut short?", false},
	{"RestingListings", "During an operation, does ListStackResources omit what it has created?", false},
	{"EventLag", "Can a request arrive before its event is listed?", false},

	// Relied on.
	{"StatusEvents", "Do a stack's events show its own statuses, with its id as physical id?", true},
	{"ForwardOpening", "Does a forward request have an IN_PROGRESS event?", true},
	{"NestedUndo", "Is a nested stack UPDATE_ROLLBACK_IN_PROGRESS during its undo?", true},
	{"TemplateMovedTo", "Does GetTemplate give the template being moved to, also in a cleanup?", true},
	{"RemovedStaysListed", "Does ListStackResources keep a removed resource until it is deleted?", true},
	{"EventProperties", "Are an event's properties, where whole and unmasked, the request's?", true},
	{"ReasonArrives", "Does the first sentence of a failed request's reason reach its event?", true},
	{"EventsKeepUp", "Do a stack's events lag by less than 45 seconds?", true},
	{"ClocksAgree", "Is a cluster's timestamp later than that of its stack's first event?", true},
	{"UpdateParameters", "Do endpoint and logging updates have the documented parameters?", true},
	{"ReportedAsSent", "Does DescribeCluster report a setting as it was sent?", true},
	{"AnHourEach", "Do chained custom resources get an hour each?", true},
	{"TagConditions", "Does a condition on aws:ResourceTag allow the update calls?", true},
	{"CallerPermissions", "Has the provider's role all that EKS needs from a cluster's creator?", true},
	{"TypicalDurations", "Does each update end within three typical durations, or five minutes?", true},
}
