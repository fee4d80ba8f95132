// Package job tells a process its place in a job that a cluster's own launcher started.
package job

import (
	"cmp"
	"fmt"
	"strconv"
)

// Job is a process's place among those that run the same script.
type Job struct {
	Rank      int `json:"rank"` // from 0
	Count     int `json:"count"`
	LocalRank int `json:"local_rank"` // among those on the same host; 0 where the launcher does not tell
}

// launchers lists each launcher's variables. The innermost comes first: mpirun often runs inside a Slurm job.
var launchers = []struct{ rank, count, localRank string }{
	{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK"},
	// A batch script has a rank and SLURM_NTASKS too, yet is one process. Only srun sets the step's count.
	{"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID"},
	{"JOB_COMPLETION_INDEX", kubernetesCount, ""},
}

// kubernetesCount is ours, since Kubernetes gives a pod its index and not the number of completions.
const kubernetesCount = "JOB_COMPLETIONS"

// FromEnvironment reads the job through getenv. Outside any, it is rank 0 of 1.
func FromEnvironment(getenv func(string) string) (Job, error) {
	number := func(name string) (int, error) {
		n, err := strconv.Atoi(cmp.Or(getenv(name), "0"))
		if err != nil || n < 0 {
			return 0, fmt.Errorf("%s is '%s', which is not a whole number from 0", name, getenv(name))
		}
		return n, nil
	}
	for _, launcher := range launchers {
		if getenv(launcher.rank) == "" {
			continue
		}
		if getenv(launcher.count) == "" {
			if launcher.count == kubernetesCount {
				return Job{}, fmt.Errorf("%s is set but %s is not; set it to the job's completions in the pod's env", launcher.rank, launcher.count)
			}
			continue
		}
		rank, rankErr := number(launcher.rank)
		count, countErr := number(launcher.count)
		localRank, localErr := number(launcher.localRank)
		if err := cmp.Or(rankErr, countErr, localErr); err != nil {
			return Job{}, err
		}
		if rank >= count {
			return Job{}, fmt.Errorf("%s is %d, but %s is only %d", launcher.rank, rank, launcher.count, count)
		}
		return Job{rank, count, localRank}, nil
	}
	return Job{Count: 1}, nil
}
