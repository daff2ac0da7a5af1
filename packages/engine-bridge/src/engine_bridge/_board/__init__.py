"""Boards: folders of households with reference answers, in PolicyBench's layout."""
