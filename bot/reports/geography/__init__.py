"""Outlines and town names for maps, made with Natural Earth (naturalearthdata.com).

The data is in the public domain. It is the 1:10 million land, borders, provinces, rivers and
populated places, simplified to about 2 km between 40° S and 48° N, where rice grows. Beyond that
it has only coarse coasts and borders. Its lines are no statement on any boundary.

`towns.csv` has the largest town first. For each layer, `outlines.npz` has the steps from point to
point in hundredths of a degree, and the number of points in each line.
"""
