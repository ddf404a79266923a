#include "formats/slurm/slurm_jobs.h"

#include <algorithm>
#include <array>

#include "base/lines.h"
#include "base/text.h"
#include "model/naming/host_list.h"

namespace ibx {
namespace {

class JobListReader {
 public:
  explicit JobListReader(const std::function<bool(const std::string&)>& is_known) : is_known_(is_known) {}

  Result<> read(std::string_view line) {
    line = trim(line);
    if (line.empty() || is_preamble(line)) return {};
    if (line.starts_with('{')) return fail("this is JSON; {}", hint);
    if (!is_id(cells_of(line, separator_in(line)).front()) && to_lower(line).find("jobid") != std::string::npos) {
      return read_heading(line);
    }
    return heading_ ? read_under_heading(line) : read_bare(line);
  }

  SlurmJobs take() { return std::move(jobs_); }

 private:
  using Cells = std::vector<std::string_view>;
  struct Heading {
    char separator;
    size_t columns, id, nodes;
    std::optional<size_t> user, name;
  };

  static constexpr std::string_view hint = "give the output of: squeue -h -t R -o '%i %u %N'";

  // The name of a cluster, or the date that 'squeue -l' begins with.
  static bool is_preamble(std::string_view line) {
    constexpr auto starts =
        std::to_array<std::string_view>({"#", "CLUSTER: ", "Mon ", "Tue ", "Wed ", "Thu ", "Fri ", "Sat ", "Sun "});
    return std::ranges::any_of(starts, [line](std::string_view start) { return line.starts_with(start); });
  }

  static bool is_id(std::string_view cell) {
    return cell.find_first_of("0123456789") == 0 &&
           (cell.find_first_not_of("0123456789_+.") == std::string_view::npos ||
            cell.find("_[") != std::string_view::npos);
  }

  // The separator is whatever follows the first column. Later ones do not count, as a job's name may contain '|' or
  // ';'.
  static char separator_in(std::string_view line) {
    const size_t end = line.find_first_of(" \t|;");
    const std::string_view rest = end == std::string_view::npos ? "" : trim(line.substr(end));
    return rest.starts_with('|') || rest.starts_with(';') ? rest.front() : ' ';
  }

  static Cells cells_of(std::string_view line, char separator) {
    Cells cells = separator == ' ' ? split_words(line) : split(line, separator);
    for (std::string_view& cell : cells) cell = trim(cell);
    if (cells.empty()) cells.emplace_back();
    return cells;
  }

  Result<> read_heading(std::string_view line) {
    const char separator = separator_in(line);
    const std::string lower = to_lower(line);
    const Cells titles = cells_of(lower, separator);
    const auto column = [&titles](std::string_view title) -> std::optional<size_t> {
      const auto found = std::ranges::find(titles, title);
      if (found == titles.end()) return std::nullopt;
      return static_cast<size_t>(found - titles.begin());
    };
    const auto id = column("jobid"), nodes = column("nodelist") ? column("nodelist") : column("nodelist(reason)");
    if (!id || !nodes)
      return fail("there is no column {}{}; {}", id ? "NODELIST" : "JOBID", hint_at_unseen(line), hint);
    heading_ = {separator, titles.size(), *id, *nodes, column("user"), column("name")};
    return {};
  }

  Result<> read_under_heading(std::string_view line) {
    if (is_pending(line)) return {};
    const Cells cells = cells_of(line, heading_->separator);
    // With blanks as separators, an empty column (a pending job's nodes) leaves the line a cell short.
    const auto names_a_host = [this](std::string_view word) {
      return std::ranges::any_of(hosts_in(word).value_or(std::vector<std::string>()), is_known_);
    };
    if (cells.size() < heading_->columns) {
      return heading_->id == 0 || std::ranges::any_of(cells, names_a_host) ? read_bare(line) : Result<>();
    }
    // Surplus cells come from separators within the job's name, so the columns after the name are shifted by that many.
    const auto cell = [&](size_t column) {
      return cells[column + (heading_->name && column > *heading_->name ? cells.size() - heading_->columns : 0)];
    };
    if (!is_id(cell(heading_->id))) return no_job(cell(heading_->id));
    if (cell(heading_->nodes).empty()) return {};
    const std::string_view user = heading_->user ? cell(*heading_->user) : "";
    std::vector<std::string> hosts = IBX_TRY(hosts_in(cell(heading_->nodes)));
    return add({std::string(cell(heading_->id)), std::string(user), std::move(hosts)});
  }

  Result<> read_bare(std::string_view line) {
    constexpr size_t columns_by_default = 8, user_from_end = 5;
    const Cells cells = cells_of(line, separator_in(line));
    if (!is_id(cells.front())) return no_job(cells.front());
    if (is_pending(line)) return {};
    SlurmJob job{std::string(cells.front())};
    for (size_t column = cells.size() - 1; column > 0 && !has_known_host(job); --column) {
      auto hosts = hosts_in(cells[column]);
      if (!hosts && column == cells.size() - 1) return Failed(hosts.error());
      if (hosts) job.hosts = *std::move(hosts);
      if (cells.size() == 3) job.user = cells[3 - column];
    }
    if (cells.size() >= columns_by_default) job.user = cells[cells.size() - user_from_end];
    return add(std::move(job));
  }

  // A pending job has a reason in place of its nodes: "(Resources)".
  [[nodiscard]] static bool is_pending(std::string_view line) {
    return separator_in(line) == ' ' && line.ends_with(')') && !line.ends_with("(null)");
  }

  static Failed no_job(std::string_view cell) {
    return fail("'{}' is not a job's id{}; {}", without_controls(cell), hint_at_unseen(cell), hint);
  }

  static Result<std::vector<std::string>> hosts_in(std::string_view list) {
    if (std::ranges::count(list, '[') != std::ranges::count(list, ']') || list.ends_with(',')) {
      return fail("the list of nodes '{}' is cut short; {}", without_controls(list), hint);
    }
    std::vector<std::string> hosts;
    for (const std::string_view item : split_host_list(list)) {
      const auto names = expand_ranges(item);
      if (!names) return fail("{}", names.error().message);
      std::ranges::transform(*names, back_inserter(hosts), host_key);
      if (hosts.size() > max_host_list_names) return fail("a job has more than {} nodes", max_host_list_names);
    }
    return hosts;
  }

  [[nodiscard]] bool has_known_host(const SlurmJob& job) const { return std::ranges::any_of(job.hosts, is_known_); }

  Result<> add(SlurmJob job) {
    hosts_read_ += job.hosts.size();
    if (hosts_read_ > SlurmJobs::max_hosts) return fail("the jobs have more than {} nodes", SlurmJobs::max_hosts);
    if (has_known_host(job)) {
      jobs_.jobs.push_back(std::move(job));
    } else {
      jobs_.elsewhere.push_back(std::move(job.id));
    }
    return {};
  }

  const std::function<bool(const std::string&)>& is_known_;
  std::optional<Heading> heading_;
  SlurmJobs jobs_;
  size_t hosts_read_ = 0;
};

}  // namespace

std::string host_key(std::string_view name) { return to_lower(name.substr(0, name.find('.'))); }

Result<SlurmJobs> parse_slurm_jobs(std::string_view text, std::string_view file_name,
                                   const std::function<bool(const std::string&)>& is_known_host) {
  JobListReader reader(is_known_host);
  IBX_TRY(for_each_line(text, file_name, [&reader](const Line& line) { return reader.read(line.text); }));
  return reader.take();
}

}  // namespace ibx
