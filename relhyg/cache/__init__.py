"""Is OpenCode running the plugin version that it should?"""
