// Between the halves of a radix sort's pass: a workgroup for each line and digit turns its column of sort_count's
// totals into the sums before each batch, followed by the sum of the whole column.
#include <vkscript/lanes.glsl>

Place cell(uint rows, uint batch) { return AT1((Index(gl_WorkGroupID.x / 256) * rows + batch) * 256 + gl_WorkGroupID.x % 256); }

void main() {
    uint each = (batches + GROUP - 1) / GROUP, from = THREAD * each, to = min(from + each, batches);
    Sum own = 0, total;
    for (uint batch = from; batch < to; batch++) own += totals_get(cell(batches, batch));
    Sum before = group_prefix(own, total);
    for (uint batch = from; batch < to; batch++) {
        sums_put(cell(batches + 1, batch), before);
        before += totals_get(cell(batches, batch));
    }
    if (THREAD == 0) sums_put(cell(batches + 1, batches), total);
}
