#include <algorithm>

#include "applets/common/address_options.h"
#include "applets/common/progress.h"
#include "applets/portstate/printer.h"
#include "applets/portstate/request.h"
#include "base/text.h"
#include "check/advice.h"
#include "collect/discovery.h"
#include "impact/output.h"
#include "node/port_guard.h"
#include "node/port_plan.h"

namespace ibx::applets::portstate {
namespace {

using ibx::impact::Impact;

// For a node that only a port which was just enabled leads to. An optical link can train for tens of seconds.
constexpr Duration longest_training = std::chrono::seconds(60), between_looks = std::chrono::seconds(1);

// One port to read or change.
struct Step {
  PortControl control;
  std::optional<std::string> asked;  // the port that was named, if this is the other end of its link
};

class PortStateCommand final : public Command {
 public:
  void declare(CommandLine& line) override {
    line.operands(
        "ADDRESS PORTS [ADDRESS PORTS]... [enable|disable|reset]",
        "ADDRESS is a LID, GUID, GID, node name or directed route. PORTS are such as 3 or 1-4,7, or 'all' for a "
        "switch's trunks. With no action, nothing is changed",
        words_, 2, std::numeric_limits<size_t>::max());
    line.flag("--force", "Take a link down even if this command reaches the node through it, or others need it",
              force_);
    line.flag("--dry-run", "Show the impact and the steps, and change nothing", dry_run_);
    line.flag("--json", "Print JSON", json_);
    address_.declare(line);
    fabric_.declare(line);
    line.example("leaf2 3", "Show the state and rate of port 3 of leaf2");
    line.example("leaf2 3 disable", "Take its link out of service");
    line.example("--dry-run spine1 all disable", "See what it takes to work on a spine, and whom that hurts");
    line.example("-D 0,1,9 4 reset", "Have a link train again, at a switch given by its route");
  }

  Result<Ending> run(Context& context) override {
    request_ = IBX_TRY(parse_request(words_, address_.form()));
    if (dry_run_ && !request_.action) return usage_error("--dry-run needs enable, disable or reset");
    address_.set_changes_fabric(request_.action.has_value());
    fabric_.port_needs().link = false;
    connection_ = IBX_TRY(fabric_.open_one(context, "look up an address"));
    if (needs_topology()) discover_fabric(context);

    const Result<> done = !request_.action        ? show(context)
                          : request_.takes_down() ? take_down(context)
                                                  : enable(context);
    document_.reset();
    tell_how_to_undo(context);
    return done.map([] { return RunOutcome::healthy; });
  }

 private:
  [[nodiscard]] Engine& engine() const { return *connection_->engine; }
  [[nodiscard]] const Graph& graph() const { return snapshot_.graph(); }

  [[nodiscard]] bool needs_topology() const {
    return request_.takes_down() || std::ranges::any_of(request_.nodes, [this](const Request::Ports& ports) {
             return ports.numbers.empty() || (request_.action && !std::holds_alternative<Route>(ports.typed));
           });
  }

  void discover_fabric(const Context& context) {
    const Progress progress(context, "Reading the fabric");
    snapshot_ = {.via = connection_->via, .topology = ibx::discover(engine(), {.ask_for_fdr10 = false})};
    address_.use_topology(snapshot_.topology);
  }

  Result<std::vector<Destination>> resolve(const Context& context, const Request::Ports& ports) {
    return address_.resolve_all(context, engine(), fabric_.config(), ports.address);
  }

  [[nodiscard]] Result<NodeIndex> in_graph(const PortControl& control) const {
    if (const auto node = graph().find(control.node_guid())) return *node;
    return fail("a discovery of the fabric does not find the node at route {}", to_string(control.route()));
  }

  Result<std::set<PortNumber>> trunks_at(const Context& context, const Route& route) {
    const PortControl control = IBX_TRY(PortControl::reach(engine(), route, 1));
    const NodeIndex node = IBX_TRY(in_graph(control));
    const std::string name = name_of(context, control);
    if (!graph().node(node).is_switch())
      return fail("'all' stands for a switch's trunks, and \"{}\" is no switch", name);
    std::set<PortNumber> numbers;
    for (const PortRef port : trunks_of(graph(), node)) numbers.insert(port.port);
    for (unsigned number = 1; number <= graph().node(node).port_count(); ++number) {
      const PortRef port{node, static_cast<PortNumber>(number)};
      if (request_.action != PortAction::reset && is_disabled_trunk(graph(), port)) numbers.insert(port.port);
      if (graph().port(port).link_up() && !graph().port(port).peer) {
        context.report(
            fmt::format("\"{}\" port {} is left out: its far end is silent, and may be a host", name, number));
      }
    }
    if (numbers.empty()) return fail("\"{}\" has no trunk", name);
    return numbers;
  }

  Result<std::vector<Step>> steps_at(const Context& context, const Destination& node, const Request::Ports& ports) {
    const Route& route = node.smp.route.value();
    const std::set<PortNumber> numbers = ports.numbers.empty() ? IBX_TRY(trunks_at(context, route)) : ports.numbers;
    std::vector<Step> steps;
    for (const PortNumber number : numbers) {
      steps.push_back({IBX_TRY(PortControl::reach(engine(), route, number))});
      if (request_.action) IBX_TRY(steps.back().control.check_has_link());
    }
    return steps;
  }

  Result<> show(Context& context) {
    for (const Request::Ports& ports : request_.nodes) {
      const std::vector<Destination> nodes = IBX_TRY(resolve(context, ports));
      const auto show_node = [&](const Destination& node) -> Result<> {
        return carry_out(context, IBX_TRY(steps_at(context, node, ports)));
      };
      IBX_TRY(ask_each(context, nodes, Headings::no, show_node));
    }
    return {};
  }

  // All addresses are looked up before the first change. Only a GUID may be out of reach until then.
  Result<> enable(Context& context) {
    std::vector<Step> steps;
    std::vector<const Request::Ports*> later;
    for (const Request::Ports& ports : request_.nodes) {
      const auto nodes = resolve(context, ports);
      if (!nodes && !steps.empty() && std::holds_alternative<Guid>(ports.typed)) {
        later.push_back(&ports);
        continue;
      }
      if (!nodes) return Failed(nodes.error());
      for (Step& step : IBX_TRY(steps_at(context, nodes->front(), ports))) steps.push_back(std::move(step));
    }
    IBX_TRY(carry_out(context, std::move(steps)));
    for (const Request::Ports* ports : later) {
      if (dry_run_) {
        context.report(fmt::format("{} is out of reach until those links are up", ports->address));
        continue;
      }
      const Destination node = IBX_TRY(await_node(context, *ports));
      std::vector<Step> more = IBX_TRY(steps_at(context, node, *ports));
      IBX_TRY(carry_out(context, std::move(more)));
    }
    return {};
  }

  Result<Destination> await_node(const Context& context, const Request::Ports& ports) {
    const TimePoint deadline = context.loop.now() + longest_training;
    auto nodes = resolve(context, ports);
    while (!nodes && context.loop.now() < deadline) {
      context.loop.run_for(between_looks);
      discover_fabric(context);
      nodes = resolve(context, ports);
    }
    return IBX_TRY(std::move(nodes)).front();
  }

  Result<> take_down(Context& context) {
    std::vector<Step> named;
    for (const Request::Ports& ports : request_.nodes) {
      const Destination node = IBX_TRY(resolve(context, ports)).front();
      for (Step& step : IBX_TRY(steps_at(context, node, ports))) named.push_back(std::move(step));
    }
    std::vector<PortRef> cuts;
    for (const Step& step : named) {
      const auto node = in_graph(step.control);
      if (!node && !request_.is_of_one_port()) return Failed(node.error());
      if (node) cuts.push_back({*node, step.control.port()});
    }
    if (!cuts.empty()) IBX_TRY(show_impact(context, cuts));
    auto steps = request_.is_of_one_port() ? plan_one(context, named.front().control) : plan_several(context, cuts);
    if (!steps) return fail("{}: {}", name_of(context, named.front().control), steps.error().message);
    return carry_out(context, *std::move(steps));
  }

  // It goes by the route that was given or found.
  Result<std::vector<Step>> plan_one(const Context& context, PortControl& asked) {
    const std::optional<PortControl> other_end = force_ ? std::nullopt : IBX_TRY(asked.safe_other_end());
    std::vector<Step> steps{{other_end.value_or(asked)}};
    if (other_end) steps.front().asked = to_string(end_of(context, asked));
    if (!force_) IBX_TRY(steps.front().control.check_safe_to_take_down(address_.names(context), &snapshot_.topology));
    return steps;
  }

  Result<std::vector<Step>> plan_several(const Context& context, std::span<const PortRef> cuts) {
    const NodeNameMap& names = address_.names(context);
    std::vector<Step> steps;
    for (const PortStep& planned : plan_taking_down(graph(), cuts)) {
      if (!force_ && planned.used == graph().origin()) return refusal_to_cut_own_link(engine(), planned.asked.port);
      steps.push_back({IBX_TRY(PortControl::reach(engine(), planned.route, planned.used.port))});
      if (steps.back().control.node_guid() != graph().node(planned.used.node).guid()) {
        return fail("nothing was changed: route {} has just come to lead to another node", to_string(planned.route));
      }
      if (planned.used != planned.asked) steps.back().asked = to_string(LinkEnd::at(graph(), planned.asked, names));
    }
    if (!force_) IBX_TRY(check_cuts_nobody_off(engine(), snapshot_.topology, cuts, names));
    return steps;
  }

  // On stderr when it comes before a change, so that stdout has only what was done.
  Result<> show_impact(const Context& context, std::span<const PortRef> cuts) {
    const ibx::check::Layout layout(snapshot_, address_.names(context));
    ibx::impact::Outage outage{.loss = {.links = {cuts.begin(), cuts.end()}}};
    for (const PortRef port : cuts) outage.places.emplace_back(ibx::check::AtPort{layout.end_at(port)});
    impact_ = assess(layout, outage);
    Output& out = dry_run_ && !json_ ? context.out : context.err;
    write_text(out, connection_->via, *impact_);
    return out.flush();
  }

  Result<> carry_out(Context& context, std::vector<Step> steps) {
    for (Step& step : steps) {
      PortControl& control = step.control;
      Outcome outcome{end_of(context, control), control.route(), control.far_end(address_.names(context)),
                      step.asked.has_value()};
      const auto change =
          request_.action && !dry_run_ ? control.change(*request_.action) : control.preview(request_.action);
      if (!change) return fail("{}: {}", name_of(context, control), change.error().message);
      outcome.change = *change;
      if (change->sent) changed_.push_back(outcome.at);
      print(context, outcome);
      if (step.asked && steps.size() == 1) {
        context.report(fmt::format("{} is the way to that node, so the link's other end is used", *step.asked));
      }
      if (request_.action == PortAction::enable && !change->sent &&
          change->before.physical_state != PhysicalState::link_up) {
        context.report("this end was not disabled, and the link is down; the other end may be the one to enable");
      }
    }
    if (steps.size() > 1 && std::ranges::any_of(steps, [](const Step& step) { return step.asked.has_value(); })) {
      context.report("where a port could not be reached afterwards, the link's other end is used");
    }
    return {};
  }

  void print(Context& context, const Outcome& outcome) {
    if (!json_) return write_text(context.out, outcome, request_.action_word, dry_run_);
    if (!document_) document_.emplace(context.out);
    JsonWriter& json = document_->fabric(connection_->via);
    write_json(json, outcome, request_.action_word, dry_run_);
    if (!dry_run_ || !impact_) return;
    const auto object = json.key("impact").object();
    write_json(json, *std::exchange(impact_, std::nullopt));
  }

  // Also after a failure part of the way.
  void tell_how_to_undo(const Context& context) const {
    if (changed_.empty() || request_.action == PortAction::reset) return;
    std::vector<std::string> arguments = operands_in_reverse(changed_);
    arguments.insert(arguments.begin(), "-G");
    arguments.emplace_back(request_.takes_down() ? "enable" : "disable");
    const std::string command =
        ibx::check::Commands(graph(), fabric_.options_for_advice(connection_->via)).ibx("portstate", arguments);
    if (dry_run_ && !json_) return context.out.print("undo it with {}\n", command);
    context.report("undo it with " + command);
  }

  std::string name_of(const Context& context, const PortControl& control) {
    return address_.names(context).name_of(control.node_guid(), control.description());
  }
  LinkEnd end_of(const Context& context, const PortControl& control) {
    return {name_of(context, control), control.node_guid(), control.port()};
  }

  FabricOptions fabric_;
  AddressOptions address_{Reach::directed};
  std::vector<std::string> words_;
  bool force_ = false, dry_run_ = false, json_ = false;

  Request request_;
  std::optional<Connection> connection_;
  Snapshot snapshot_;
  std::optional<Impact> impact_;
  std::vector<LinkEnd> changed_;
  std::optional<FabricsDocument> document_;
};

}  // namespace

extern const Applet applet{"portstate",
                           "",
                           "Show the state of ports, or enable, disable or reset them",
                           plain_statuses,
                           make_command<PortStateCommand>,
                           Links::none,
                           HelpGroup::readiness};

}  // namespace ibx::applets::portstate
