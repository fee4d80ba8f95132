#!/bin/sh
# Compiles each variant of the kernels in this folder into spv/.
set -eu

# compile NAME SOURCE [-DMACRO...]
compile() {
	name=$1
	shift
	glslc -O --target-env=vulkan1.1 "$@" -o "spv/$name.spv"
}

mkdir -p spv
compile copy copy.comp
compile widen widen.comp
for shape in 2DArray 3D; do
	compile "image_to_buffer_$shape" copy_texels.comp -DSHAPE=$shape -DFROM_IMAGE
	compile "buffer_to_image_$shape" copy_texels.comp -DSHAPE=$shape -DTO_IMAGE
	compile "image_to_image_$shape" copy_texels.comp -DSHAPE=$shape -DFROM_IMAGE -DTO_IMAGE
done
for shape in 1DArray 2DArray 3D; do
	compile "resize_float_$shape" resize.comp -DSHAPE=$shape -DSHAPE_$shape
	compile "resize_int_$shape" resize.comp -DSHAPE=$shape -DSHAPE_$shape -DINTEGER=i
	compile "resize_uint_$shape" resize.comp -DSHAPE=$shape -DSHAPE_$shape -DINTEGER=u
done
