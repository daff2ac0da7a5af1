"""Results as sentences, plain tables and series, for whatever prints or draws them."""
