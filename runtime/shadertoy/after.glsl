void main() { mainImage(toy_colour, toy_centre); toy_store(toy_colour); }
