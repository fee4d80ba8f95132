package arrayfile

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/vkscript/vkscript/runtime/spell"
)

// openShards reads the index of a model that is split over several .safetensors files.
// It opens only the shards that hold the wanted arrays, so the others need not be downloaded.
func openShards(ctx context.Context, f *File) ([]*Array, error) {
	text, err := readJSON(f.content)
	if err != nil {
		return nil, err
	}
	var index struct {
		Metadata map[string]any    `json:"metadata"`
		ShardOf  map[string]string `json:"weight_map"`
	}
	if err := json.Unmarshal(text, &index); err != nil {
		return nil, fmt.Errorf("the index is damaged (%w)", err)
	}
	if index.ShardOf == nil {
		return nil, errors.New(`the index has no "weight_map"; as = "json" loads it as plain data`)
	}
	maps.Copy(f.Metadata, index.Metadata)
	all := slices.Sorted(maps.Keys(index.ShardOf))
	wanted := all
	if f.opts.Names != nil {
		wanted = slices.Compact(slices.Sorted(slices.Values(f.opts.Names)))
	}
	var arrays []*Array
	shards := map[string]map[string]*Array{}
	for _, name := range wanted {
		shard, listed := index.ShardOf[name]
		if !listed {
			return nil, spell.Unknown("array", name, all)
		}
		if shards[shard] == nil {
			shards[shard], err = f.openShard(ctx, shard)
			if err != nil {
				return nil, err
			}
		}
		if shards[shard][name] == nil {
			return nil, fmt.Errorf("the index puts array '%s' in %s, which does not have it", name, shard)
		}
		arrays = append(arrays, shards[shard][name])
	}
	return arrays, nil
}

// openShard returns the arrays of one file beside the index, by name.
func (f *File) openShard(ctx context.Context, name string) (map[string]*Array, error) {
	if !filepath.IsLocal(name) || name == Standard {
		return nil, fmt.Errorf("the index names the shard %q, which is not a file in its folder", name)
	}
	folder, _ := filepath.Split(f.path)
	content, _, err := f.contentOf(ctx, folder+name)
	if err != nil {
		return nil, inFile(folder+name, err)
	}
	arrays, err := f.readTensors(content)
	if err != nil {
		return nil, inFile(folder+name, err)
	}
	return byName(arrays)
}
