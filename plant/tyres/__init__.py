"""Magic Formula tyres, and the `.tir` files that describe them."""
