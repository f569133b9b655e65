package guard

// Limits gives the profile's numbers, and those of its cgroup if it has any. [Guard.Status] says which are in force.
func (p Profile) Limits() (Limits, *CgroupLimits) {
	l := profiles[p]
	if l.MemoryBytes == 0 {
		return l.public(p), nil
	}
	return l.public(p), &CgroupLimits{MemoryMaxBytes: l.MemoryBytes, CPUs: l.CPUs, MaxTasks: l.Tasks, CPUMaxQuota: int64(l.CPUs * 100_000)}
}
