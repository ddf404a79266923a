// No fault is missed, split or invented, however it is asked about. --gtest_random_seed=N tries other fabrics.
#include "check/planted_faults.h"

#include "check/scope.h"
#include "formats/fabric_file.h"
#include "formats/snapshot/snapshot_file.h"
#include "model/naming/names.h"

namespace ibx::check::planted {
namespace {

// The fabric before anything happened to it, and the ways to ask about it afterwards.
class Trial {
 public:
  Trial(const Shape& shape, std::mt19937& random) : site(shape.make(random)) {
    if (random() % 2 == 0) site.add_old_reboots(random);
    const auto cell = [this](PortRef end) {
      return fmt::format("{},{}", name_of(site.whole.node(end.node), {}), end.port);
    };
    std::string rows;
    for (const Cable& cable : site.cables.all()) {
      if (!cable.is_internal) rows += fmt::format("{},{}\n", cell(cable.a()), cell(cable.b()));
    }
    plan.baselines = {parse_baseline(rows, "plan").value()};
    look();
    night.baselines = {parse_baseline(encode_snapshots({&now_, 1}).value(), "night").value()};
  }

  void look() {
    Parts parts = plain.parts();
    parts.groups = false;  // the site has no SA
    now_ = take_snapshot(site.engine, {parts});
  }

  // The errors and warnings.
  [[nodiscard]] std::vector<Finding> ask(const Criteria& criteria, const std::string& only = {},
                                         const std::string& ignore_file = {}) const {
    std::vector<Examination> examinations{examine(now_, criteria)};
    if (!only.empty()) {
      const auto limited = limit_to_names(examinations, {&only, 1});
      EXPECT_TRUE(limited) << limited.error().message;
    }
    IgnoreList known;
    EXPECT_TRUE(known.parse(ignore_file, "known")) << ignore_file;
    std::vector<Finding> findings = conclude(std::move(examinations), known).verdicts.at(0).findings;
    std::erase_if(findings, [](const Finding& one) { return severity_of(one.kind) == Severity::notice; });
    return findings;
  }

  // Whether it is at one of the victim's adapters or at a cable of its leaf or its spine.
  [[nodiscard]] bool is_about(const Finding& finding, const Victim& victim) const {
    std::set<std::pair<Guid, PortNumber>> ports;
    std::vector<PortRef> own = site.cabled_ports(victim.host_port.node);
    std::ranges::copy(site.cabled_ports(victim.spine), back_inserter(own));
    std::ranges::copy(victim.adapters, back_inserter(own));
    for (const PortRef port : own) {
      for (const PortRef end : {port, site.far(port)}) {
        for (const PortRef plane : site.cables.socket_of(end))
          ports.emplace(site.whole.node(plane.node).guid(), plane.port);
      }
    }
    return std::ranges::any_of(finding.ends(), [&](const PlaceEnd* end) {
      return ports.contains({end->guid.value_or(Guid{}), end->port.value_or(0)});
    });
  }

  Site site;
  Criteria plain, plan, night;

 private:
  Snapshot now_;
};

std::string text_of(std::span<const Finding> findings) {
  std::string text;
  for (const Finding& one : findings) text += fmt::format("{}: {}\n", to_string(one.kind), one.message());
  return text;
}

class PlantedFaults : public testing::TestWithParam<Shape> {
 protected:
  std::mt19937 random{static_cast<unsigned>(GTEST_FLAG_GET(random_seed))};
};

void expect_one_finding_each(const Shape& shape, std::span<const Fault> planted, std::mt19937& random) {
  for (const Fault& fault : planted) {
    Trial trial(shape, random);
    const Victim victim = trial.site.choose_victim(random).value();
    SCOPED_TRACE(fmt::format("{}, at {}", fault.name, victim.host));
    EXPECT_EQ(text_of(trial.ask(trial.plain)), "");
    fault.plant(trial.site, victim);
    trial.look();
    for (const Criteria* criteria : {&trial.plain, &trial.plan, &trial.night}) {
      for (const std::string& only : {std::string(), victim.host}) {
        if ((fault.needs_past && criteria != &trial.night) || (!only.empty() && !fault.hurts_host)) continue;
        const std::vector<Finding> found = trial.ask(*criteria, only);
        const char* view = criteria == &trial.plan ? "plan" : criteria == &trial.night ? "night" : "plain";
        EXPECT_EQ(found.size(), fault.is_harmless ? 0 : 1) << view << ' ' << only << '\n' << text_of(found);
        for (const Finding& finding : found) EXPECT_TRUE(trial.is_about(finding, victim)) << view << text_of(found);
      }
    }
  }
}

TEST_P(PlantedFaults, EachIsOneFindingInEveryView) { expect_one_finding_each(GetParam(), faults, random); }

TEST(PlantedFaultsOfPlanes, EachIsOneFindingInEveryView) {
  std::mt19937 random{static_cast<unsigned>(GTEST_FLAG_GET(random_seed))};
  expect_one_finding_each(four_planes, faults_of_planes, random);
}

TEST_P(PlantedFaults, NeitherOfTwoHidesTheOtherEvenIfItIsIgnoredOrOutOfScope) {
  for (const Fault& first : faults) {
    const Fault& second = faults.at(random() % faults.size());
    if (first.needs_past || first.is_harmless || second.needs_past || second.is_harmless) continue;
    Trial trial(GetParam(), random);
    const Victim known = trial.site.choose_victim(random).value();
    const std::optional<Victim> other = trial.site.choose_victim(random, &known);
    if (!other) continue;
    SCOPED_TRACE(fmt::format("{} at {}, then {} at {}", first.name, known.host, second.name, other->host));
    first.plant(trial.site, known);
    trial.look();
    std::map<const Criteria*, std::string> pasted;
    for (const Criteria* criteria : {&trial.plain, &trial.plan}) {
      pasted[criteria] = text_of(trial.ask(*criteria));
      EXPECT_EQ(text_of(trial.ask(*criteria, {}, pasted[criteria])), "");
    }
    second.plant(trial.site, *other);
    trial.look();
    const auto shows_other = [&](const std::vector<Finding>& found) {
      return std::ranges::any_of(found, [&](const Finding& one) { return trial.is_about(one, *other); });
    };
    for (const auto& [criteria, ignore_file] : pasted) {
      const std::vector<Finding> both = trial.ask(*criteria);
      EXPECT_TRUE(shows_other(both)) << text_of(both);
      EXPECT_LE(both.size(), 2) << text_of(both);
      EXPECT_TRUE(shows_other(trial.ask(*criteria, {}, ignore_file))) << ignore_file << "hides\n" << text_of(both);
      if (second.hurts_host) {
        EXPECT_TRUE(shows_other(trial.ask(*criteria, other->host))) << text_of(both);
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Shapes, PlantedFaults, testing::ValuesIn(shapes),
                         [](const auto& shape) { return shape.param.name; });

}  // namespace
}  // namespace ibx::check::planted
