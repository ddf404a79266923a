#pragma once

#include "applets/common/fabric_options.h"
#include "applets/common/name_map_option.h"
#include "base/json_writer.h"
#include "collect/watch.h"
#include "resolve/part_finder.h"

namespace ibx::applets {

// Gives an applet its snapshots: from live ports, or with --from from a file. It also declares the options that all
// reports on whole fabrics share.
class FabricSource {
 public:
  struct Offers {
    bool from = true, json = true;
  };

  // Call it after declaring the applet's own options: a name that the applet has taken is left to it.
  void declare(CommandLine& line, Offers offers);
  void declare(CommandLine& line) { declare(line, {}); }
  // --vs-key and --vs-key-file, for an applet that can read cables or sensors.
  void declare_vs_keys(CommandLine& line);
  [[nodiscard]] const VsKeys& vs_keys() const { return vs_keys_; }

  [[nodiscard]] bool is_live() const { return from_.empty(); }
  [[nodiscard]] const std::string& file() const { return from_; }
  // Refuses --from. `what` completes "... needs a live fabric".
  [[nodiscard]] Result<> require_live(std::string_view what) const;
  [[nodiscard]] bool json() const { return json_; }
  FabricOptions& ports() { return ports_; }
  [[nodiscard]] const FabricOptions& ports() const { return ports_; }
  // To be changed before take().
  DiscoveryOptions& discovery_options() { return discovery_; }
  // For an applet that has its own way to say --from, which `way` names.
  Result<> use_file(std::string_view way, std::string path);
  // For an applet that declares --node-name-map itself.
  void use_name_map(const NameMapOption& option) { name_map_ = option; }

  const NodeNameMap& names(const Context& context) { return name_map_.names(context); }
  [[nodiscard]] const std::optional<Error>& name_map_error() const { return name_map_.error(); }
  [[nodiscard]] const std::string& name_map_path() const { return name_map_.path(); }

  // A snapshot of each fabric. One from a file lacks the parts that the file does not have.
  Result<std::vector<Snapshot>> take(const Context& context, const Parts& parts);
  // For a report about a few nodes, call this and then add(). From a live fabric it reads only the topology: just
  // around those nodes if it can find them, and otherwise all of it. From a file it gives what take() would.
  Result<std::vector<Snapshot>> locate(const Context& context, const Question& question, const Parts& parts = {});
  // Like locate(), but it takes the whole topology from the SA, since a verdict compares the nodes with the rest. None
  // with several fabrics or a file, or if the SA's tables cannot be confirmed.
  Result<std::optional<ConfirmedView>> locate_in_view(const Context& context, const Question& question);
  // Reads these parts into the snapshots from locate(). If LIDs have moved since, counters cause a new discovery.
  Result<> add(const Context& context, std::span<Snapshot> fabrics, const Parts& parts);
  // Fails if no fabric has a node, or if a local port was lost, which leaves a random part of its fabric unread.
  Result<> require_nodes(const Context& context, std::span<const Snapshot> snapshots);

  // For repeated sweeps. The ports are opened once.
  Result<std::span<Connection>> connections(const Context& context);
  [[nodiscard]] WatchOptions watch_options(const Parts& parts) const;
  // A watch for each connection.
  Result<std::vector<std::unique_ptr<Watch>>> watches(const Context& context, const WatchOptions& options);
  // A watch for each of these snapshots. Its first update adds to the snapshot, with no discovery.
  Result<std::vector<std::unique_ptr<Watch>>> watches_from(const Context& context, std::vector<Snapshot> fabrics,
                                                           const WatchOptions& options);
  // The fabric must be live.
  [[nodiscard]] Engine& engine_of(const Snapshot& fabric) const;

  // The --via and the key options for a suggested command about this fabric, as far as they are needed and known.
  [[nodiscard]] std::vector<std::string> options_for_advice(const Snapshot& snapshot) const;
  // On stderr, after the fabric's name if there are several.
  void report_failures(const Context& context, std::span<const Snapshot> snapshots);
  // Prints each fabric, by its place in `snapshots`: as text with a blank line between, or as members of its object.
  void print(const Context& context, std::span<const Snapshot> snapshots, const std::function<void(size_t)>& as_text,
             const std::function<void(JsonWriter&, size_t)>& as_json) const;

 private:
  Result<std::vector<Snapshot>> read(const Context& context, const Parts& parts) const;
  [[nodiscard]] std::string progress_text() const;
  std::vector<Snapshot> update_and_take(const Context& context, std::span<const std::unique_ptr<Watch>> running) const;

  FabricOptions ports_;
  DiscoveryOptions discovery_;
  VsKeys vs_keys_;
  std::string from_;
  NameMapOption name_map_;
  bool json_ = false;
  bool may_name_port_ = false;  // beside a file, as scripts do for the stock tools
  std::vector<Connection> connections_;
};

}  // namespace ibx::applets
