#include <cstring>

#include "applets/acme/answers.h"
#include "base/json_writer.h"

namespace ibx::applets::acme {
namespace {

constexpr std::array<std::string_view, acm::counter_count> counter_keys{
    "errors", "resolves", "no_data", "address_queries", "address_cache_hits", "route_queries", "route_cache_hits"};

// {"schema":1,"services":[{"service":...,"paths":[...],"counters":[...],"endpoints":[...]}]}
class JsonAnswers final : public Answers {
 public:
  explicit JsonAnswers(Output& out) : json_(out) {
    document_.emplace(json_, '{', '}');
    json_.member("schema", 1);
    services_.emplace(json_.key("services"), '[', ']');
  }

  void service(const std::string& name) override {
    end_list();
    service_.emplace(json_, '{', '}');
    json_.member("service", name);
  }

  void unreachable(int error_number) override { broken(error_number); }

  void path(const PathAnswer& answer) override {
    const auto item = next_in("paths");
    json_.member("destination", answer.destination);
    const bool was_chosen = answer.found && answer.found->chosen_source;
    json_.member("source", was_chosen ? to_string(*answer.found->chosen_source) : answer.source);
    if (!answer.mistake.empty()) write_error(answer.mistake);
    if (!answer.errors.empty()) write_error(std::strerror(answer.errors.back()));
    if (answer.found) write_path(answer.found->path);
    if (answer.verification) json_.member("verified", answer.verification == 0);
    failed_ |= answer.verification.value_or(0) != 0;
  }

  void counters(const CounterAnswer& answer) override {
    const auto item = next_in("counters");
    if (answer.index != 0) json_.member("endpoint", answer.index);
    if (answer.source) json_.member("source", *answer.source);
    if (!answer.values) return write_error(std::strerror(answer.values.error().error_number));
    for (size_t i = 0; i < std::min(answer.values->size(), counter_keys.size()); ++i) {
      json_.member(counter_keys[i], (*answer.values)[i]);
    }
  }

  void endpoint(unsigned index, const acm::EndpointInfo& endpoint) override {
    const auto item = next_in("endpoints");
    json_.member("index", index);
    json_.member("node_guid", endpoint.node_guid);
    json_.member("port", endpoint.port);
    json_.member("port_count", endpoint.port_count);
    json_.member("pkey", endpoint.pkey);
    json_.member("provider", endpoint.provider);
    json_.list("addresses", endpoint.addresses);
  }

  void no_endpoint(unsigned index) override {
    const auto item = next_in("endpoints");
    json_.member("index", index);
    write_error("no such endpoint");
  }

  void broken(int error_number) override {
    end_list();
    write_error(std::strerror(error_number));
  }

  int finish() override {
    end_list();
    service_.reset();
    services_.reset();
    document_.reset();
    return failed_ ? static_cast<uint8_t>(status_failed) : 0;
  }

 private:
  JsonWriter::Scope next_in(std::string_view list) {
    if (list != list_name_) {
      end_list();
      list_.emplace(json_.key(list), '[', ']');
      list_name_ = list;
    }
    return json_.object();
  }

  void end_list() {
    list_.reset();
    list_name_ = {};
  }

  void write_error(std::string_view why) {
    json_.member("error", why);
    failed_ = true;
  }

  void write_path(const PathRecord& path) {
    const auto object = json_.key("path").object();
    const auto write = [&](const auto&... fields) { (json_.member(fields.name, path.get(fields)), ...); };
    write(PathRecord::dgid, PathRecord::sgid, PathRecord::dlid, PathRecord::slid, PathRecord::flow_label,
          PathRecord::hop_limit, PathRecord::traffic_class, PathRecord::reversible, PathRecord::pkey, PathRecord::sl,
          PathRecord::mtu, PathRecord::rate, PathRecord::lifetime);
  }

  JsonWriter json_;
  std::optional<JsonWriter::Scope> document_, services_, service_, list_;
  std::string_view list_name_;
  bool failed_ = false;
};

}  // namespace

std::unique_ptr<Answers> json_answers(Output& out) { return std::make_unique<JsonAnswers>(out); }

}  // namespace ibx::applets::acme
