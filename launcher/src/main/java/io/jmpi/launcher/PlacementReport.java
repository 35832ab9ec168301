package io.jmpi.launcher;

import io.jmpi.launcher.hosts.Host;
import io.jmpi.launcher.placement.Place;
import java.util.LinkedHashMap;
import java.util.Map;

/** Prints what {@code --dry-run}, {@code --display-map} and {@code --report-bindings} ask for. */
final class PlacementReport {
    private PlacementReport() {}

    static void print(JobPlan plan) {
        PlacementOptions options = plan.options.placement;
        StringBuilder ranks = new StringBuilder();
        StringBuilder bindings = new StringBuilder();
        Map<Host, StringBuilder> byHost = new LinkedHashMap<>();
        for (int rank = 0; rank < plan.size(); rank++) {
            Place place = plan.locations.get(rank).place();
            if (options.displayMap) {
                byHost.computeIfAbsent(place.host(), host -> new StringBuilder(host + ":\n"))
                        .append("  rank " + rank + " " + describe(place, plan) + "\n");
            } else if (plan.options.dryRun) {
                ranks.append(rank + " " + place.host() + "\n");
            }
            if (options.reportBindings) {
                bindings.append("jmpirun: rank " + rank + " on " + place.host() + " " + describe(place, plan) + "\n");
            }
        }
        byHost.values().forEach(ranks::append);
        System.out.print(ranks);
        System.out.flush();
        System.err.print(bindings);
    }

    private static String describe(Place place, JobPlan plan) {
        return place.binding().isEmpty()
                ? "is not bound"
                : "is bound to " + plan.topologies.of(place.host()).describe(place.binding());
    }
}
