"""Does each release tell users what changed?"""
