"""The checks of `git loci doctor`. Each yields what it finds wrong, and how to mend it."""
