"""All that no policy can change: area, sites, streets, buildings, movement and background calls."""
