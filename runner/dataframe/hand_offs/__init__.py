"""Goes on through files that an earlier action or an earlier job wrote, to what made them."""
