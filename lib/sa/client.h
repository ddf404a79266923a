#pragma once

#include <functional>
#include <unordered_map>
#include <variant>

#include "mad/engine.h"
#include "sa/reply.h"

namespace ibx {

struct SaFailure {
  enum class Kind : uint8_t {
    no_sm,  // the port is not active or knows of no SM; nothing was sent
    timeout,
    busy,
    status,  // refused; see `status` and sa_status
    bad_reply,
    local,  // could not be sent, or the port is gone
  };

  Kind kind = Kind::timeout;
  uint16_t status = 0;
  std::string message;  // complete: what was asked, of whom, what happened and the likely causes

  [[nodiscard]] bool no_records() const { return kind == Kind::status && status == sa_status::no_records; }
  // Nobody is there to ask, as opposed to an answer that is unwelcome.
  [[nodiscard]] bool sa_absent() const { return kind == Kind::no_sm || kind == Kind::timeout; }
  // So that IBX_TRY passes it on from a function that returns a plain Result.
  operator Error() const { return {message}; }  // NOLINT(google-explicit-constructor)
};

// A stable name for JSON: "no_sm".
std::string_view to_string(SaFailure::Kind kind);

template <typename T>
using SaResult = Result<T, SaFailure>;

struct SaSettings {
  uint64_t sm_key = 0;        // zero is untrusted
  std::optional<Lid> sm_lid;  // in place of the port's
  bool reads_port = true;     // false where the caller keeps the transport's port up to date
};

// With neither set, a table that times out is asked for once more, and awaited four times as long.
struct SaCallOptions {
  std::optional<Duration> timeout;  // of each attempt; none: the engine's
  Resend resend = Resend::by_method;
};

enum class SaCallId : uint64_t {};

// Asks the subnet administrator of one port, wherever that port says it is at the time.
// Completions run from the event loop, never from inside a call. Destroying the client cancels its calls.
class SaClient {
 public:
  template <typename T>
  using Done = std::function<void(SaResult<T>)>;

  explicit SaClient(Engine& engine, const SaSettings& settings = {});
  SaClient(const SaClient&) = delete;
  SaClient& operator=(const SaClient&) = delete;
  ~SaClient();

  // The one record that matches. None, or several, is a failure with a status.
  template <typename Record>
  SaCallId get(const SaQuery<Record>& query, std::type_identity_t<Done<Record>> done,
               const SaCallOptions& options = {}) {
    return submit(call_for(Method::get, query), options, with_one<Record>(std::move(done)));
  }

  // Every record that matches, which may be none.
  template <typename Record>
  SaCallId get_table(const SaQuery<Record>& query, std::type_identity_t<Done<std::vector<Record>>> done,
                     const SaCallOptions& options = {}) {
    return submit(call_for(Method::get_table, query), options,
                  [done = std::move(done)](const SaResult<RecordSlices>& found) {
                    if (!found) return done(tl::make_unexpected(found.error()));
                    done(found->as<Record>());
                  });
  }

  // Gives the record as the SA stored it. An InformInfo needs no mask: `set(SaQuery<InformInfo>{info}, ...)`.
  template <typename Record>
  SaCallId set(const SaQuery<Record>& change, std::type_identity_t<Done<Record>> done,
               const SaCallOptions& options = {}) {
    return submit(call_for(Method::set, change), options, with_one<Record>(std::move(done)));
  }

  // What the three above are made of, for callers that choose the kind of record at run time.
  struct Call {
    Method method;
    uint16_t attribute;
    std::string_view name;  // a constant
    uint32_t modifier;
    uint64_t mask;
    Bytes record;  // whole, since its size is that of the records wanted
  };
  // The slices are valid only during the completion.
  using Found = std::function<void(const SaResult<RecordSlices>&)>;
  SaCallId submit(const Call& call, const SaCallOptions& options, Found found);

  // Its completion will not run. Harmless for a call that has ended.
  void cancel(SaCallId id);

  // For one-shot commands: these run the loop until the end.
  template <typename Record>
  SaResult<Record> fetch(const SaQuery<Record>& query, const SaCallOptions& options = {}) {
    return wait_for<SaResult<Record>>(engine_.loop(), [&](auto done) { get(query, done, options); });
  }
  template <typename Record>
  SaResult<std::vector<Record>> fetch_table(const SaQuery<Record>& query, const SaCallOptions& options = {}) {
    return wait_for<SaResult<std::vector<Record>>>(engine_.loop(), [&](auto done) { get_table(query, done, options); });
  }

  [[nodiscard]] Engine& engine() const { return engine_; }
  [[nodiscard]] const SaSettings& settings() const { return settings_; }

 private:
  template <typename Record>
  static Call call_for(Method method, const SaQuery<Record>& query) {
    std::string_view name = "ClassPortInfo";
    if constexpr (!std::is_same_v<Record, ClassPortInfo>) name = Record::attribute_name;
    return {method, Record::id, name, query.modifier, query.mask, query.record.bytes};
  }

  template <typename Record>
  static Found with_one(Done<Record> done) {
    return [done = std::move(done)](const SaResult<RecordSlices>& found) {
      if (!found) return done(tl::make_unexpected(found.error()));
      done(Record::from((*found)[0]));
    };
  }

  void send(SaCallId id, const Request& request, bool second_chance, Completion completion);
  SaResult<Endpoint> locate();
  void probe(const Endpoint& sa);

  Engine& engine_;
  SaSettings settings_;
  TimePoint port_fresh_until_;
  uint64_t calls_made_ = 0;
  // While a call is overdue, the SA is asked something that it tells anybody. That tells a silent SA from a strict one.
  Timer probe_timer_{engine_.loop()};
  bool is_probe_due_ = false;
  std::optional<RequestId> probe_;
  std::optional<TimePoint> probe_answered_;
  std::unordered_map<SaCallId, std::variant<RequestId, EventLoop::TimerId>> pending_;
};

}  // namespace ibx
