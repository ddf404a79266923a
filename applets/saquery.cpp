#include <cerrno>

#include "applets/common/fabric_options.h"
#include "applets/common/name_map_option.h"
#include "applets/saquery/record_printer.h"
#include "base/text.h"
#include "resolve/address_text.h"
#include "resolve/directory.h"
#include "sa/client.h"

namespace ibx::applets::saquery {
namespace {

// The stock tool exits with an errno where it has one.
constexpr int exit_refused = EIO, exit_timeout = ETIMEDOUT, exit_bad_address = EINVAL, exit_unknown_name = ENONET;

struct Stop {
  Ending status;
  std::string message;
};

Stop stop_for(const SaFailure& failure) {
  using Kind = SaFailure::Kind;
  if (failure.kind == Kind::no_sm || failure.kind == Kind::local) return {RunOutcome::failed, failure.message};
  return {failure.kind == Kind::timeout ? exit_timeout : exit_refused, failure.message};
}

// Turns addresses into LIDs. It fetches the NodeRecords once, and only if it must.
class LidFinder {
 public:
  LidFinder(SaClient& sa, const NodeNameMap& names) : sa_(sa), names_(names) {}

  // Several for a host with several adapters.
  Result<std::vector<Lid>, Stop> find(std::string_view text) {
    if (trim(text).empty())
      return tl::unexpected(Stop{exit_bad_address, "the address is empty; give a LID, GUID or name"});
    // Any LID goes to the SA as it is, multicast ones too.
    if (const auto number = parse_number<uint16_t>(trim(text)); number.value_or(0) != 0)
      return std::vector{Lid{*number}};
    const auto address = parse_address(text);
    if (!address) return tl::unexpected(Stop{exit_bad_address, address.error().message});
    if (!directory_) directory_.emplace(IBX_TRY(sa_.fetch_table<NodeRecord>({}).map_error(stop_for)), names_);
    const auto found = directory_->find_nodes(*address);
    if (!found) {
      const bool is_name = std::holds_alternative<NodeName>(*address);
      return tl::unexpected(Stop{is_name ? exit_unknown_name : exit_bad_address, found.error().message});
    }
    std::vector<Lid> lids;
    for (const EndPort& port : *found) lids.push_back(port.lid);
    return lids;
  }

 private:
  SaClient& sa_;
  const NodeNameMap& names_;
  std::optional<Directory> directory_;
};

// A plan for each adapter that an address means, or for each pair of them.
Result<std::vector<QueryPlan>, Stop> with_lids(const QueryPlan& plan, LidFinder finder) {
  std::vector plans{plan};
  for (const auto& [text, field] : plan.unresolved) {
    const std::vector<Lid> lids = IBX_TRY(finder.find(text));
    for (const QueryPlan& earlier : std::exchange(plans, {})) {
      for (const Lid lid : lids) plans.emplace_back(earlier).queries[0].where(*field, raw(lid));
    }
  }
  return plans;
}

// One plan's queries to one fabric.
class TableReader {
 public:
  TableReader(const Connection& connection, const SaSettings& settings)
      : via_(connection.via), sa_(*connection.engine, settings) {}

  void start(const QueryPlan& plan) {
    tables_.resize(plan.queries.size());
    for (const RecordQuery& record_query : plan.queries) ask(record_query, tables_[unanswered_++]);
  }

  [[nodiscard]] bool finished() const { return unanswered_ == 0; }
  [[nodiscard]] const std::string& via() const { return via_; }
  [[nodiscard]] const std::vector<RecordTable>& tables() const { return tables_; }
  [[nodiscard]] const std::optional<SaFailure>& failure() const { return failure_; }

 private:
  void ask(const RecordQuery& record_query, RecordTable& table) {
    const RecordType& type = *record_query.type;
    const Method method = type.id == ClassPortInfo::id ? Method::get : Method::get_table;
    sa_.submit({method, type.id, type.name, record_query.modifier, record_query.mask, record_query.record}, {},
               [this, &table, &type](const SaResult<RecordSlices>& found) {
                 --unanswered_;
                 if (found) table = RecordTable(*found, type.size);
                 if (!found && !failure_) failure_ = found.error();
               });
  }

  std::string via_;
  SaClient sa_;
  std::vector<RecordTable> tables_;
  size_t unanswered_ = 0;
  std::optional<SaFailure> failure_;
};

using TableReaders = std::vector<std::unique_ptr<TableReader>>;

void write_failure(JsonWriter& json, const SaFailure& failure) {
  const auto error = json.key("error").object();
  json.member("kind", to_string(failure.kind));
  json.member("status", failure.status);
  json.member("message", failure.message);
}

class SaQueryCommand final : public Command {
 public:
  void declare(CommandLine& line) override {
    options_.declare(line);
    line.option("--smkey", "KEY", "The SA's key, which makes the query trusted; x asks for it",
                [this](std::string_view text) {
                  return read_key(text, "SM_Key").map([this](uint64_t key) { sm_key_ = key; });
                });
    name_map_.declare(line);
    line.flag("-K,--show_keys", "Print keys instead of hiding them", [this] { keys_ = Keys::shown; });
    line.flag("--json", "Print JSON", json_);
    fabric_.declare(line);
    line.example("", "Every node");
    line.example("PIR leaf1/3", "Port 3 of the switch called leaf1");
    line.example("--src-to-dst gpu01:gpu07", "The paths between two hosts");
    line.example("--via all --json SMIR", "The subnet managers of every fabric");
  }

  Result<Ending> run(Context& context) override {
    auto plan = options_.plan();
    if (!plan && plan.error().is_usage) return Failed(plan.error());
    if (!plan) return stop(context, {exit_bad_address, plan.error().message});

    const std::vector<Connection> connections = IBX_TRY(open(context, plan->has_address));
    const NodeNameMap& names = name_map_.names(context);
    const SaSettings settings{sm_key_.value_or(fabric_.config().sa_key)};
    SaClient sa(*connections.front().engine, settings);
    const auto plans = with_lids(*plan, LidFinder(sa, names));
    if (!plans) return stop(context, plans.error());
    TableReaders readers;
    for (const Connection& connection : connections) {
      for (const QueryPlan& each : *plans) {
        readers.emplace_back(std::make_unique<TableReader>(connection, settings))->start(each);
      }
    }
    return show(context, *plan, readers);
  }

 private:
  static Ending stop(const Context& context, const Stop& why) {
    context.report(why.message);
    return why.status;
  }

  Result<std::vector<Connection>> open(const Context& context, bool has_address) {
    fabric_.port_needs().smps = false;
    if (!has_address) return fabric_.open(context);
    std::vector<Connection> one;
    one.push_back(IBX_TRY(fabric_.open_one(context, "ask about an address or a name")));
    return one;
  }

  // Gives the status of the first fabric that failed.
  Ending show(Context& context, const QueryPlan& plan, const TableReaders& readers) {
    context.loop.run_until(
        [&] { return std::all_of(readers.begin(), readers.end(), [](const auto& one) { return one->finished(); }); });
    std::optional<FabricsDocument> document;
    if (json_) document.emplace(context.out);
    Ending status = RunOutcome::healthy;
    for (const auto& reader : readers) {
      if (const auto& failure = reader->failure()) {
        const Ending own_status = stop(context, stop_for(*failure));
        if (status == Ending(RunOutcome::healthy)) status = own_status;
        if (document) write_failure(document->fabric(reader->via()), *failure);
        continue;
      }
      const RecordPrinter report(plan, reader->tables(), name_map_.names(context), keys_);
      // As in the stock tool, an empty answer is no failure.
      if (report.miss() && readers.size() == 1) context.report(report.miss()->message);
      if (document) {
        report.write(document->fabric(reader->via()));
        continue;
      }
      if (readers.size() > 1 && !plan.has_address)
        context.out.print("# Fabric via {}\n", without_controls(reader->via()));
      report.print(context.out);
    }
    return status;
  }

  QueryOptions options_;
  FabricOptions fabric_;
  std::optional<uint64_t> sm_key_;
  NameMapOption name_map_;
  Keys keys_ = Keys::hidden;
  bool json_ = false;
};

}  // namespace

extern const Applet applet{
    "saquery",      "", "Ask the subnet administrator for its records", stock_statuses, make_command<SaQueryCommand>,
    Links::required};

}  // namespace ibx::applets::saquery
