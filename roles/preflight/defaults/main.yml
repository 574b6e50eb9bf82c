---
# The other variables have their defaults in the settings table, since CONFIG must be able to set them.
preflight_components: []
