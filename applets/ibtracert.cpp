#include "applets/common/address_options.h"
#include "applets/ibtracert/path_printer.h"
#include "formats/address_pairs.h"
#include "node/multicast_search.h"
#include "report/path_text.h"

namespace ibx::applets::ibtracert {
namespace {

constexpr size_t max_ports_file_size = 16 * mebibyte;

class Tracert final : public Command {
 public:
  void declare(CommandLine& line) override {
    line.operands("SOURCE DESTINATION", "Each is a LID, GUID, GID or node name", words_, 0, 2);
    line.ignored_flag("-f,--force");  // it always goes on if the destination does not answer
    line.flag("-n,--no_info", "Print only GUIDs and port numbers", brief_);
    line.number("-m,--mlid", "MLID", "Follow this multicast group's tree", mlid_);
    line.stock_file_name("--ports-file", "Trace each pair of addresses in FILE, one pair a line", ports_file_);
    address_.declare(line);
    fabric_.declare(line);
    line.explain("--verbose", "Begin with the path from here to the source");
    line.example("4 16", "The path from LID 4 to LID 16");
    line.example("--via sim gpu01 gpu05", "Between two hosts of the demonstration fabric");
    line.example("-m 0xc000 4 16", "The way that a multicast group's packets take");
    line.notes("'ibx trace' also shows the way back, and the rate and errors of each hop.");
  }

  Result<Ending> run(Context& context) override {
    if (ports_file_.empty() && words_.size() < 2) return usage_error("give a source and a destination");
    if (!ports_file_.empty() && !words_.empty()) context.report("passing over the addresses beside --ports-file");
    if (mlid_ && (*mlid_ < MulticastForwardingBlock::first_mlid || *mlid_ == raw(permissive_lid))) {
      return fail("{:#x} is not a multicast LID; those are 0xc000 to 0xfffe", *mlid_);
    }
    names_ = address_.names(context);
    const Connection connection = IBX_TRY(fabric_.open_one(context, "look up an address"));
    if (!ports_file_.empty()) return trace_file(context, *connection.engine);
    IBX_TRY(trace_pair(context, *connection.engine, words_[0], words_[1]));
    return RunOutcome::healthy;
  }

 private:
  Result<Ending> trace_file(const Context& context, Engine& engine) {
    const std::string text = IBX_TRY(read_file(ports_file_, max_ports_file_size));
    const std::vector<AddressPair> pairs = IBX_TRY(parse_address_pairs(text, ports_file_));
    RunOutcome status = RunOutcome::healthy;
    for (const AddressPair& pair : pairs) {
      const std::string place = fmt::format("{}:{}: ", ports_file_, pair.line);
      if (!pair.rest.empty()) context.report(fmt::format("{}passing over '{}'", place, pair.rest));
      if (const Result<> traced = trace_pair(context, engine, pair.from, pair.to); !traced) {
        context.report(place + traced.error().message);
        status = RunOutcome::failed;
      }
    }
    context.out.print("{} lid/guid pairs processed from {}\n", pairs.size(), ports_file_);
    return status;
  }

  Result<> trace_pair(const Context& context, Engine& engine, std::string_view from, std::string_view to) {
    const Lid source_lid = IBX_TRY(address_.resolve(context, engine, fabric_.config(), from)).endpoint.lid;
    const Lid lid = IBX_TRY(address_.resolve(context, engine, fabric_.config(), to)).endpoint.lid;
    PathProbe probe(engine);
    const PortRef source = IBX_TRY(reach_source(context, probe, source_lid));
    if (mlid_) return trace_multicast(context, probe, source, lid);

    const PathPrinter printer(context.out, probe.graph(), names_, brief_);
    const PathProbe::Walk walk = probe.follow(source, lid);
    printer.print_end("From", source);
    printer.print_hops(walk.path);
    if (walk.path.end != routing::PathEnd::delivered) {
      return fail("no route from LID {} to LID {}: {}", raw(source_lid), raw(lid), why_it_ends(probe, walk, lid));
    }
    printer.print_end("To", walk.path.at);
    return {};
  }

  // The tables from here to the source give a directed route to it. The result is the port by which that enters.
  Result<PortRef> reach_source(const Context& context, PathProbe& probe, Lid lid) const {
    const PathProbe::Walk walk = probe.follow(IBX_TRY(probe.origin()), lid);
    if (fabric_.verbosity() > 0) PathPrinter(context.out, probe.graph(), names_, false).print_hops(walk.path);
    if (walk.path.end != routing::PathEnd::delivered) {
      return fail("no route from here to the source, LID {}: {}; 'ibx trace' needs none", raw(lid),
                  why_it_ends(probe, walk, lid));
    }
    return walk.path.hops.empty() ? walk.path.at : walk.path.hops.back().to.value_or(walk.path.at);
  }

  Result<> trace_multicast(const Context& context, PathProbe& probe, PortRef source, Lid lid) const {
    const Lid mlid{mlid_.value_or(0)};
    const MulticastSearch found = search_multicast_tree(probe, source, mlid, lid);
    for (const Error& error : found.skipped) context.report("leaving out a branch: " + error.message);
    for (const PortRef port : found.circles) {
      PathPrinter(context.out, probe.graph(), names_, false).print_end("ERR: circle discovered at", port);
    }
    if (!found.hops) return fail("found no way to LID {} in the tree of MLID {:#x}", raw(lid), raw(mlid));
    PathPrinter(context.out, probe.graph(), names_, brief_).print_multicast_path(source, *found.hops);
    return {};
  }

  [[nodiscard]] std::string why_it_ends(const PathProbe& probe, const PathProbe::Walk& walk, Lid lid) const {
    const std::string end = routing::describe_end({probe.graph(), names_}, probe.tables(), walk.path, lid);
    return walk.obstacle ? end + ": " + walk.obstacle->message : end;
  }

  FabricOptions fabric_;
  AddressOptions address_{Reach::lid};
  std::vector<std::string> words_;
  std::string ports_file_;
  std::optional<uint16_t> mlid_;
  bool brief_ = false;
  NodeNameMap names_;
};

}  // namespace

extern const Applet applet{
    "ibtracert", "", "Print the switches between two ports", stock_statuses, make_command<Tracert>, Links::optional};

}  // namespace ibx::applets::ibtracert
