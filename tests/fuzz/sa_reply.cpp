// Any bytes as the SA's reply, through the engine, the client and every printer of saquery.
// The first byte chooses the query and the second the listing; of the MAD header, only method and status count.
#include <cstdlib>
#include <nlohmann/json.hpp>

#include "applets/saquery/record_printer.h"
#include "resolve/directory.h"
#include "sa/client.h"

namespace ibx::applets::saquery {
namespace {

class InstantLoop final : public EventLoop {
 public:
  [[nodiscard]] TimePoint now() const override { return now_; }
  std::unique_ptr<Task> watch_readable(int /*fd*/, Action /*action*/) override { std::abort(); }
  std::unique_ptr<Task> watch_signals(std::initializer_list<int> /*signals*/,
                                      std::function<void(int)> /*action*/) override {
    std::abort();
  }
  void run_until(const std::function<bool()>& done) override {
    while (!done()) {
      const auto next = next_deadline();
      if (!next) std::abort();  // the call would hang
      now_ = std::max(now_, *next);
      run_due_timers();
    }
  }

 private:
  TimePoint now_;
};

class FixedSa final : public Transport {
 public:
  FixedSa(EventLoop& loop, Bytes reply) : timer_(loop), reply_(reply.begin(), reply.end()) {}

  [[nodiscard]] const LocalPort& port() const override { return port_; }
  Result<> refresh() override { return {}; }
  void set_receiver(Receiver* receiver) override { receiver_ = receiver; }
  Result<> serve(MadClass /*mad_class*/, Method /*method*/) override { return {}; }

  Result<> send(const Endpoint& to, const Mad& mad, Duration /*listen*/) override {
    Mad head = mad;
    head.set(Mad::status_word, Mad::from(reply_).get(Mad::status_word));
    head.set(Mad::method, static_cast<Method>(raw(Mad::from(reply_).get(Mad::method)) | 0x80));
    std::copy_n(head.bytes.begin(), Mad::header_size, reply_.begin());
    timer_.start_after({}, [this, to] { receiver_->on_message(to, reply_); });
    return {};
  }

 private:
  Timer timer_;
  std::vector<uint8_t> reply_;
  LocalPort port_{.state = PortState::active, .sm_lid = Lid{1}};
  Receiver* receiver_ = nullptr;
};

std::optional<RecordTable> ask(SaClient& sa, const RecordQuery& record_query) {
  const RecordType& type = *record_query.type;
  const Method method = type.id == ClassPortInfo::id ? Method::get : Method::get_table;
  return wait_for<std::optional<RecordTable>>(sa.engine().loop(), [&](auto done) {
    sa.submit({method, type.id, type.name, 0, 0, record_query.record}, {},
              [&type, done](const SaResult<RecordSlices>& found) {
                done(found ? std::optional(RecordTable(*found, type.size)) : std::nullopt);
              });
  });
}

QueryPlan plan_for(uint8_t query, uint8_t listing) {
  constexpr std::array flags{"-c", "-s", "-g", "-m", "-D", "-N"};
  const RecordType& type = record_types()[query % record_types().size()];
  const std::vector<std::string> arguments{listing < flags.size() ? flags[listing] : std::string(type.alias)};
  QueryOptions options;
  CommandLine line;
  options.declare(line);
  if (!line.parse(arguments)) std::abort();
  return options.plan().value();
}

void show(const RecordPrinter& report) {
  Output text;
  report.print(text);
  const auto is_control = [](unsigned char byte) { return byte < ' ' && byte != '\n' && byte != '\t'; };
  if (std::any_of(text.text().begin(), text.text().end(), is_control)) std::abort();

  Output document;
  {
    JsonWriter json(document);
    const auto object = json.object();
    report.write(json);
  }
  if (!nlohmann::json::accept(document.text())) std::abort();
}

void try_reply(Bytes input) {
  InstantLoop loop;
  FixedSa transport(loop, input.subspan(2));
  Engine engine(loop, transport);
  SaClient sa(engine);
  const NodeNameMap names;
  if (const auto nodes = sa.fetch_table<NodeRecord>({})) (void)Directory(*nodes, names).find(NodeName{"node"});

  const QueryPlan plan = plan_for(input[0], input[1]);
  std::vector<RecordTable> tables;
  for (const RecordQuery& record_query : plan.queries) {
    auto table = ask(sa, record_query);
    if (!table) return;
    tables.push_back(*std::move(table));
  }
  for (const Keys keys : {Keys::hidden, Keys::shown}) show(RecordPrinter(plan, tables, names, keys));
}

}  // namespace
}  // namespace ibx::applets::saquery

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (size >= 2 + ibx::Mad::header_size) ibx::applets::saquery::try_reply({data, size});
  return 0;
}
