// One UE drives east past some eNBs in ns-3's LTE module. Prints "time_ms source target" for each handover,
// with cells numbered from 0. ns3.py compiles and runs it; ns-3's own attributes arrive as --ns3::Class::Name=value.

#include <ns3/core-module.h>
#include <ns3/internet-module.h>
#include <ns3/lte-module.h>
#include <ns3/mobility-module.h>

#include <algorithm>
#include <iostream>
#include <sstream>

using namespace ns3;
using Report = LteRrcSap::ReportConfigEutra;

constexpr double HEIGHT_M = 1.5;

// Stands in for a handover algorithm: it acts as soon as the UE has reported the neighbour event, and A2 if gated.
// A2 is taken to hold until the handover, so a gated UE must be moving away from its cell.
struct EventRule
{
    Ptr<LteEnbRrc> rrc;
    uint8_t neighbourId = 0, gateId = 0, refreshId = 0;
    bool gateOpen = false;
    uint16_t target = 0, servedRnti = 0;

    void OnReport(uint64_t, uint16_t, uint16_t rnti, LteRrcSap::MeasurementReport report)
    {
        if (rnti == servedRnti)
            return;
        const auto& results = report.measResults;
        gateOpen |= results.measId == gateId;
        const bool namesTarget = results.measId == neighbourId || (target && results.measId == refreshId);
        if (namesTarget && results.haveMeasResultNeighCells)
            target = results.measResultListEutra.front().physCellId; // The UE lists the best first.
        if (target && (gateOpen || !gateId))
        {
            Simulator::ScheduleNow(&LteEnbRrc::SendHandoverRequest, rrc, rnti, target);
            servedRnti = rnti;
            target = 0;
            gateOpen = false;
        }
    }
};

Report RsrqEvent(decltype(Report::eventId) event, int range)
{
    Report config;
    config.eventId = event;
    config.triggerQuantity = Report::RSRQ;
    config.threshold1.choice = LteRrcSap::ThresholdEutra::THRESHOLD_RSRQ;
    config.threshold1.range = range;
    config.reportInterval = Report::MS120;
    return config;
}

void PrintHandover(uint64_t, uint16_t source, uint16_t, uint16_t target)
{
    std::cout << Simulator::Now().GetMilliSeconds() << ' ' << source - 1 << ' ' << target - 1 << '\n';
}

int main(int argc, char** argv)
{
    std::string sites, algorithm = "ns3::NoOpHandoverAlgorithm";
    double startM = 0, roadM = 0, speedKmh = 0, durationS = 0, offsetDb = 0, hysteresisDb = 0;
    int timeToTriggerMs = 0, a2Range = -1, a4Range = -1;
    CommandLine options;
    options.AddValue("sites_m", "x,y,x,y and so on; the UE starts on the first", sites);
    options.AddValue("start_m", "The UE's first x", startM);
    options.AddValue("road_m", "The UE's y", roadM);
    options.AddValue("speed_kmh", "The UE's speed", speedKmh);
    options.AddValue("duration_s", "Simulated time", durationS);
    options.AddValue("algorithm", "One of ns-3's; without it the options below apply", algorithm);
    options.AddValue("offset_db", "A3's offset", offsetDb);
    options.AddValue("hysteresis_db", "Of A3 or A4", hysteresisDb);
    options.AddValue("time_to_trigger_ms", "Of A3 or A4", timeToTriggerMs);
    options.AddValue("a2_range", "Gate on this RSRQ range, and compare neighbours by RSRQ", a2Range);
    options.AddValue("a4_range", "Use A4 at this RSRQ range in place of A3", a4Range);
    options.Parse(argc, argv);

    NodeContainer enbs;
    std::replace(sites.begin(), sites.end(), ',', ' '); // An option ends at its first space.
    std::istringstream numbers(sites);
    for (double xM, yM; numbers >> xM >> yM;)
    {
        auto place = CreateObject<ConstantPositionMobilityModel>();
        place->SetPosition({xM, yM, HEIGHT_M});
        enbs.Create(1);
        enbs.Get(enbs.GetN() - 1)->AggregateObject(place);
    }
    auto ue = CreateObject<Node>();
    auto drive = CreateObject<ConstantVelocityMobilityModel>();
    drive->SetPosition({startM, roadM, HEIGHT_M});
    drive->SetVelocity({speedKmh / 3.6, 0, 0});
    ue->AggregateObject(drive);

    auto lte = CreateObject<LteHelper>();
    auto core = CreateObject<PointToPointEpcHelper>(); // X2 needs a core network.
    lte->SetEpcHelper(core);
    lte->SetPathlossModelType(TypeId::LookupByName("ns3::LogDistancePropagationLossModel"));
    lte->SetHandoverAlgorithmType(algorithm);
    auto cells = lte->InstallEnbDevice(enbs);
    auto phone = lte->InstallUeDevice(ue);
    InternetStackHelper().Install(ue);
    core->AssignUeIpv4Address(phone);
    lte->AddX2Interface(enbs);
    lte->Attach(phone, cells.Get(0));

    Report neighbour = a4Range < 0 ? RsrqEvent(Report::EVENT_A3, 0) : RsrqEvent(Report::EVENT_A4, a4Range);
    neighbour.triggerQuantity = a2Range < 0 ? Report::RSRP : Report::RSRQ;
    neighbour.a3Offset = EutranMeasurementMapping::ActualA3Offset2IeValue(offsetDb);
    neighbour.hysteresis = EutranMeasurementMapping::ActualHysteresis2IeValue(hysteresisDb);
    neighbour.timeToTrigger = timeToTriggerMs;
    std::vector<EventRule> rules(cells.GetN());
    for (uint32_t cell = 0; cell < cells.GetN(); ++cell)
    {
        auto& rule = rules[cell];
        rule.rrc = cells.Get(cell)->GetObject<LteEnbNetDevice>()->GetRrc();
        rule.rrc->TraceConnectWithoutContext("HandoverStart", MakeCallback(&PrintHandover));
        if (algorithm != "ns3::NoOpHandoverAlgorithm")
            continue;
        rule.neighbourId = rule.rrc->AddUeMeasReportConfig(neighbour).front();
        if (a2Range >= 0)
        {
            // A2 names no neighbours, and the last report may be a sample old. This A5 brings a fresh one just before.
            Report refresh = RsrqEvent(Report::EVENT_A5, a2Range);
            refresh.threshold2.choice = LteRrcSap::ThresholdEutra::THRESHOLD_RSRQ;
            refresh.threshold2.range = 0;
            rule.refreshId = rule.rrc->AddUeMeasReportConfig(refresh).front();
            rule.gateId = rule.rrc->AddUeMeasReportConfig(RsrqEvent(Report::EVENT_A2, a2Range)).front();
        }
        rule.rrc->TraceConnectWithoutContext("RecvMeasurementReport", MakeCallback(&EventRule::OnReport, &rule));
    }

    Simulator::Stop(Seconds(durationS));
    Simulator::Run();
    Simulator::Destroy();
}
