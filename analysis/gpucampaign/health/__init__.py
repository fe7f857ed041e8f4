"""`check`: which cards should be drained?"""
