"""Roads not taken: finding what was refused or given up, and recalling it when it comes up again.

`detect` reads an exchange when it is imported. `lookup` answers queries and agents' hooks.
"""
