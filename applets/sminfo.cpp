#include <array>

#include "applets/common/address_options.h"
#include "base/text.h"
#include "wire/sm_info.h"

namespace ibx::applets::sminfo {
namespace {

constexpr uint8_t highest_priority = 15;

std::string_view stock_name(SmState state) {
  constexpr std::array names{"SMINFO_NOTACT", "SMINFO_DISCOVER", "SMINFO_STANDBY", "SMINFO_MASTER"};
  return raw(state) < names.size() ? names[raw(state)] : "???";
}

Result<Destination> master_of(Engine& engine) {
  const LocalPort& port = engine.port();
  IBX_TRY(check_usable(port));
  if (!is_unicast(port.sm_lid)) {
    return fail("no subnet manager has set {} up; start one, such as opensm", to_string(port.name));
  }
  return Destination{IBX_TRY(smp_address_of(engine, port.sm_lid)), {.lid = port.sm_lid}};
}

class SmInfoCommand final : public Command {
 public:
  void declare(CommandLine& line) override {
    line.operands("[ADDRESS [MODIFIER]]",
                  "ADDRESS is a LID, GUID, GID, node name or directed route; by default, that of the local port's SM",
                  words_, 0, 2);
    line.number("-s,--state", "0-3", "The state to send with MODIFIER (default: 2, standby)", state_);
    line.number("-p,--priority", "0-15", "The priority to send with MODIFIER", priority_);
    line.number("-a,--activity", "COUNT", "The activity count to send with MODIFIER", activity_);
    address_.declare(line);
    fabric_.declare(line);
    line.notes(
        "A MODIFIER other than 0 tells the manager to change its state: 1 handover, 2 acknowledge, 3 disable, "
        "4 standby, 5 discover.");
    line.mark_as_added("--sm_port");
    line.example("", "Ask the master");
    line.example("admin2", "Ask the manager on that host, which may be a standby");
  }

  Result<Ending> run(Context& context) override {
    if (state_ > raw(SmState::master)) return usage_error("--state: {} is not from 0 to 3", state_);
    if (priority_ > highest_priority) return usage_error("--priority: {} is not from 0 to 15", priority_);
    const auto modifier = parse_number<uint32_t>(words_.size() > 1 ? words_[1] : "0", 10);
    if (!modifier) return usage_error("the modifier '{}' is not a number", words_[1]);
    address_.set_changes_fabric(*modifier != 0);

    fabric_.port_needs().link = false;
    const Connection connection = IBX_TRY(fabric_.open_one(context, "ask a subnet manager"));
    Engine& engine = *connection.engine;
    const Destination manager =
        IBX_TRY(words_.empty() ? master_of(engine) : address_.resolve(context, engine, fabric_.config(), words_[0]));
    const SmInfo info = IBX_TRY(ask(engine, manager.smp, *modifier));
    const SmState state = info.get(SmInfo::state);
    context.out.print("sminfo: sm lid {} sm guid {:#x}, activity count {} priority {} state {} {}\n",
                      raw(manager.endpoint.lid), raw(info.get(SmInfo::guid)), info.get(SmInfo::activity),
                      info.get(SmInfo::priority), raw(state), stock_name(state));
    return RunOutcome::healthy;
  }

 private:
  Result<SmInfo> ask(Engine& engine, const SmpAddress& address, uint32_t modifier) const {
    const SmInfo sent =
        SmInfo().set(SmInfo::activity, activity_).set(SmInfo::priority, priority_).set(SmInfo::state, SmState{state_});
    const auto reply =
        engine.call(modifier == 0 ? smp_get(address, SmInfo::id) : smp_set(address, SmInfo::id, modifier, sent.bytes));
    if (reply) return smp_data<SmInfo>(*reply);
    std::string_view cause;
    if (reply.error().kind == MadFailure::Kind::timeout || reply.error().unsupported()) {
      cause = "; no subnet manager may run there, or it hangs; 'ibx check' looks for others";
    } else if (reply.error().kind == MadFailure::Kind::status && modifier != 0) {
      cause = "; the manager does not take this modifier in its present state, or from the state that -s gives";
    }
    return fail("SMInfo at {} through {}: {}{}", to_string(address), to_string(engine.port().name),
                describe(reply.error()), cause);
  }

  FabricOptions fabric_;
  AddressOptions address_{Reach::smp};
  std::vector<std::string> words_;
  uint8_t state_ = raw(SmState::standby);
  uint8_t priority_ = 0;
  uint32_t activity_ = 0;
};

}  // namespace

extern const Applet applet{
    "sminfo",       "", "Ask a subnet manager for its state, or change it", stock_statuses, make_command<SmInfoCommand>,
    Links::optional};

}  // namespace ibx::applets::sminfo
