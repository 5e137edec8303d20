"""Is the host running the plugin version that it should?

`observe` reads the disk and asks the registries, `verdict` decides, `plan` has the guard approve
each change, and `purge` carries the plan out.
"""
