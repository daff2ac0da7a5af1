"""The folder that a run or a study is kept in: its lock, manifests, records and spend."""
