"""Results as SVG figures that stand alone."""
