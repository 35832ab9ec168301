package io.jmpi.it.bench;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.SortedMap;
import java.util.stream.Collectors;

/** The results as Markdown. */
final class Tables {
    static final String HEADER = """
            | Case | jmpi | Open MPI | MPICH | Ratio | Range | Target | Fastest rival |
            |---|--:|--:|--:|--:|---|--:|---|""";

    private Tables() {}

    static String row(String name, double target, Standings standings) {
        Contender leader = standings.ranking().getFirst();
        boolean hasColumn =
                leader.library().equals(Lineup.OPEN_MPI) || leader.library().equals(Lineup.MPICH);
        return line(List.of(
                name,
                figure(standings.ourMedian()),
                cell(standings, Lineup.OPEN_MPI),
                cell(standings, Lineup.MPICH),
                ratio(standings, target),
                range(standings),
                Double.isNaN(target) ? "" : Double.toString(target),
                leader + (hasColumn ? "" : ": " + figure(standings.median(leader)))));
    }

    /** A column of ratios for each sweep, and a row for each size. */
    static String sweeps(Map<Case, SortedMap<Integer, Standings>> results) {
        List<String> lines = new ArrayList<>();
        lines.add(results.keySet().stream().map(Case::name).collect(Collectors.joining(" | ", "| Size | ", " |")));
        lines.add("|--:".repeat(results.size() + 1) + "|");
        for (int size : results.keySet().stream()
                .flatMap(sweep -> sweep.sizes().stream())
                .distinct()
                .sorted()
                .toList()) {
            List<String> cells = new ArrayList<>(List.of(bytes(size)));
            results.forEach((sweep, bySize) -> cells.add(
                    bySize.containsKey(size)
                            ? ratio(bySize.get(size), sweep.target()) + " (" + range(bySize.get(size)) + ")"
                            : ""));
            lines.add(line(cells));
        }
        return String.join("\n", lines);
    }

    /** How near each library comes to the bound of the slowed links, and what four of them gain over one. */
    static String links(Map<Case, Standings> results, SlowLinks links) {
        List<String> lines = new ArrayList<>(List.of(
                "| Links of " + links.megabits() + " Mbit/s | Bound | jmpi reaches | Open MPI reaches |",
                "|---|--:|--:|--:|"));
        Map<Case.Route, Standings> bandwidths = new EnumMap<>(Case.Route.class);
        results.forEach((race, standings) -> {
            double bound = links.boundMicroseconds(race);
            lines.add(line(List.of(
                    "`" + race.name() + "`",
                    figure(bound),
                    figure(100 * bound / standings.ourMedian()) + "%",
                    figure(100 * bound / leadersMedian(standings)) + "%")));
            if (race.benchmark().startsWith("bandwidth")) {
                bandwidths.put(race.route(), standings);
            }
        });
        Standings one = bandwidths.get(Case.Route.ONE_LINK);
        Standings four = bandwidths.get(Case.Route.FOUR_LINKS);
        if (one != null && four != null) {
            lines.add(String.format(
                    Locale.ROOT,
                    "%nFour links give jmpi %.2f times the bandwidth of one, and Open MPI %.2f times.",
                    one.ourMedian() / four.ourMedian(),
                    leadersMedian(one) / leadersMedian(four)));
        }
        return String.join("\n", lines);
    }

    private static double leadersMedian(Standings standings) {
        return standings.median(standings.ranking().getFirst());
    }

    static String bytes(int size) {
        return size >= 1 << 20 ? (size >> 20) + " MiB" : size >= 1 << 10 ? (size >> 10) + " KiB" : size + " B";
    }

    /** In bold if it misses the target. */
    private static String ratio(Standings standings, double target) {
        String ratio = String.format(Locale.ROOT, "%.2f", Standings.median(standings.ratios()));
        return Double.parseDouble(ratio) > target ? "**" + ratio + "**" : ratio;
    }

    /** Leaves out a tenth of the rounds at each end. */
    private static String range(Standings standings) {
        List<Double> ratios = standings.ratios();
        int outliers = ratios.size() / 10;
        return String.format(
                Locale.ROOT,
                "%.2f to %.2f",
                ratios.get(outliers),
                ratios.reversed().get(outliers));
    }

    private static String cell(Standings standings, String library) {
        return standings
                .best(library)
                .map(best -> figure(standings.median(best)))
                .orElse("");
    }

    /** Three significant digits. */
    private static String figure(double value) {
        return BigDecimal.valueOf(value).round(new MathContext(3)).toPlainString();
    }

    private static String line(List<String> cells) {
        return "| " + String.join(" | ", cells) + " |";
    }
}
