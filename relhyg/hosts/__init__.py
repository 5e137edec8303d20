"""The programs that load plugins: their folders, configs, projects and locks."""
