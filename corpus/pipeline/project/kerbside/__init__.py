"""Daily reporting for a network of electric-car chargers in car parks."""
