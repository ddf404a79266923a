// The jobs that Slurm's squeue lists.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/file.h"

namespace ibx {

struct SlurmJob {
  std::string id;                  // "4711", "4711_3"
  std::string user;                // empty if the listing does not say
  std::vector<std::string> hosts;  // as host_key() gives them
};

struct SlurmJobs {
  static constexpr size_t max_file_size = 64 * mebibyte;
  static constexpr size_t max_hosts = 5'000'000;  // over all jobs

  std::vector<SlurmJob> jobs;          // those that have a known host
  std::vector<std::string> elsewhere;  // the ids of the others, unless they are known to be pending
};

// What Slurm's name and an adapter's name for one host have in common: no domain, and no capitals.
std::string host_key(std::string_view name);

// Columns are parted by blanks, '|' or ';'. A heading says which are JOBID, USER and NODELIST. Without one the id comes
// first, and the nodes are the last column that names a known host.
Result<SlurmJobs> parse_slurm_jobs(std::string_view text, std::string_view file_name,
                                   const std::function<bool(const std::string& key)>& is_known_host);

}  // namespace ibx
