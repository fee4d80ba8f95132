package test

import (
	"bufio"
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"
)

// A limit on the size of files makes a write fail part of the way, as a full disk does, and needs no root.
// It is set only after a first round of saves, because recent lavapipes allocate their memory in a file.
func TestSaveWithoutRoomKeepsTheOldFile(t *testing.T) {
	t.Parallel()
	script := writeFiles(t, "save.lua", `
		local folder, bytes = ..., {}
		for i = 1, 4 * 256 * 256 do bytes[i] = i % 4 == 0 and 255 or math.random(0, 255) end
		local noise, picture = vk.array("u8", bytes), vk.image("rgba8", {256, 256})
		picture:copy(noise)
		local values = {
			npy = noise, csv = noise, npz = {x = noise}, safetensors = {x = noise}, png = picture, jpg = picture,
			bin = noise:slice(0, 20000), -- so small that only the last flush fails
		}
		for format, value in pairs(values) do vk.save(vk.path("roomy." .. format), value) end
		io.stderr:write("ready\n")
		io.read()
		for format, value in pairs(values) do
			for _, name in ipairs {"old." .. format, "new." .. format} do
				vk.assert_error(function() vk.save(folder .. "/" .. name, value) end, name .. ": file too large")
			end
		end`)
	var files []string
	for _, format := range []string{"npy", "csv", "npz", "safetensors", "png", "jpg", "bin"} {
		files = append(files, "old."+format, "old")
	}
	folder := filepath.Dir(writeFiles(t, files...))

	cmd := command(t, nil, "run", script, folder)
	input, inputErr := cmd.StdinPipe()
	output, outputErr := cmd.StderrPipe()
	if err := errors.Join(inputErr, outputErr, cmd.Start()); err != nil {
		t.Fatal(err)
	}
	log := bufio.NewScanner(output)
	for log.Scan() && log.Text() != "ready" {
		t.Log(log.Text())
	}
	err := errors.Join(unix.Prlimit(cmd.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: 8192, Max: 8192}, nil), input.Close())
	rest, _ := io.ReadAll(output)
	if err := errors.Join(err, cmd.Wait()); err != nil {
		t.Fatalf("%v\n%s", err, rest)
	}

	left, err := os.ReadDir(folder)
	if len(left) != len(files)/2 {
		t.Errorf("the folder holds %v (%v)", left, err)
	}
	for _, file := range left {
		if data, err := os.ReadFile(filepath.Join(folder, file.Name())); string(data) != "old" {
			t.Errorf("%s has %d bytes (%v)", file.Name(), len(data), err)
		}
	}
}
