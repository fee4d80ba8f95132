#!/bin/sh
# Compiles each variant of the kernels in this folder into spv/.
set -eu

# compile NAME SOURCE [FLAG...]
compile() {
	name=$1
	shift
	glslc --target-env=vulkan1.1 "$@" -o "spv/$name.spv"
}

mkdir -p spv
compile copy copy.comp -O
compile fill copy.comp -O -DFILL
compile widen widen.comp -O
for shape in 2DArray 3D; do
	compile "image_to_image_${shape}_1" copy_texels.comp -O -DSHAPE=$shape -DTEXELS=1 -DFROM_IMAGE -DTO_IMAGE
	for texels in 1 2 4; do
		compile "image_to_buffer_${shape}_$texels" copy_texels.comp -O -DSHAPE=$shape -DTEXELS=$texels -DFROM_IMAGE
		compile "buffer_to_image_${shape}_$texels" copy_texels.comp -O -DSHAPE=$shape -DTEXELS=$texels -DTO_IMAGE
	done
done
# These bind by name, which optimizing would strip.
for shape in 1DArray 2DArray 3D; do
	compile "resize_float_$shape" resize.comp -DSHAPE=$shape -DSHAPE_$shape
	compile "resize_int_$shape" resize.comp -DSHAPE=$shape -DSHAPE_$shape -DINTEGER=i
	compile "resize_uint_$shape" resize.comp -DSHAPE=$shape -DSHAPE_$shape -DINTEGER=u
done
