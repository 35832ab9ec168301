package io.jmpi.it.bench;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.math.BigDecimal;
import java.math.MathContext;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;

/**
 * The program behind {@code bin/compare}, which starts it from source. A host's speed drifts within seconds, so the
 * contenders take turns and only times from the same round are divided.
 */
final class Compare {
    private static final int DEFAULT_ROUNDS = 7;

    /** After this many rounds each C library goes on with its fastest setting alone. */
    private static final int QUALIFYING_ROUNDS = 3;

    private static final String USAGE =
            """
            Usage: bin/compare [--rounds N] [CASE...]
            Times jmpi against Open MPI and MPICH, and prints a Markdown table. Progress goes to standard error.
            By default every case runs, for %d rounds. A CASE that ends in * selects all that start so. The cases:
              %s""".formatted(DEFAULT_ROUNDS, Case.ALL.stream().map(Case::name).collect(joining("\n  ")));

    /** What the command line asks for. */
    record Plan(List<Case> cases, int rounds) {
        static Plan parse(List<String> arguments) {
            List<Case> cases = new ArrayList<>();
            int rounds = DEFAULT_ROUNDS;
            for (Iterator<String> rest = arguments.iterator(); rest.hasNext(); ) {
                String argument = rest.next();
                if (argument.equals("--rounds")) {
                    rounds = rounds(rest.hasNext() ? rest.next() : "");
                } else {
                    cases.addAll(select(argument));
                }
            }
            return new Plan(
                    cases.isEmpty() ? Case.ALL : cases.stream().distinct().toList(), rounds);
        }

        private static int rounds(String text) {
            if (!text.matches("[1-9][0-9]{0,3}")) {
                throw new IllegalArgumentException("--rounds takes a number from 1 to 9999, not '" + text + "'");
            }
            return Integer.parseInt(text);
        }

        private static List<Case> select(String name) {
            List<Case> cases = Case.ALL.stream()
                    .filter(race -> name.endsWith("*")
                            ? race.name().startsWith(name.substring(0, name.length() - 1))
                            : race.name().equals(name))
                    .toList();
            if (cases.isEmpty()) {
                throw new IllegalArgumentException("there is no case or option '" + name + "'");
            }
            return cases;
        }
    }

    private Compare() {}

    public static void main(String[] args) throws InterruptedException {
        if (List.of(args).contains("--help")) {
            System.out.println(USAGE);
            return;
        }
        try {
            run(Plan.parse(List.of(args)));
        } catch (IllegalArgumentException e) {
            System.err.println("compare: " + e.getMessage() + "\n" + USAGE);
            System.exit(2);
        } catch (IOException e) {
            System.err.println("compare: " + e.getMessage());
            System.exit(1);
        }
    }

    private static void run(Plan plan) throws IOException, InterruptedException {
        Lineup lineup = new Lineup(path("jmpi.root"), path("jmpi.cache"), path("jmpi.twins"), Machine.twoCores());
        List<String> rows = new ArrayList<>();
        for (Case race : plan.cases()) {
            rows.add(row(race, race(race, lineup, plan.rounds())));
            System.err.println(rows.getLast());
        }
        System.out.println("| Case | jmpi | Open MPI | MPICH | Ratio | Range | Better C setting |");
        System.out.println("|---|--:|--:|--:|--:|---|---|");
        rows.forEach(System.out::println);
        System.out.printf(
                "%nMicroseconds for each message, median of %d rounds. The ratio is the median of jmpi's time over the"
                        + " better C library's%nin the same round. 2 ranks on CPUs %d and %d of: %s.%n"
                        + "%s %s, Open MPI %s, MPICH %s, libfabric %s.%n",
                plan.rounds(),
                lineup.cpus().get(0),
                lineup.cpus().get(1),
                Machine.describe(),
                System.getProperty("java.vm.name"),
                Runtime.version(),
                Machine.version(lineup.cache().resolve("openmpi"), "openmpi"),
                Machine.version(lineup.cache().resolve("mpich"), "mpich"),
                Machine.version(lineup.cache().resolve("mpich"), "libfabric"));
    }

    /** jmpi measures at the end of its run, after warming up, so the leading rival goes straight after it. */
    private static Standings race(Case race, Lineup lineup, int rounds) throws IOException, InterruptedException {
        Standings standings = new Standings(lineup.rivals(race));
        for (int round = 1; round <= rounds; round++) {
            double ours = lineup.jmpi(race).run();
            standings.addOurs(ours);
            StringBuilder progress =
                    new StringBuilder(race.name() + " " + round + "/" + rounds + ": jmpi " + figure(ours));
            for (Contender rival : standings.ranking()) {
                double time = rival.run();
                standings.add(rival, time);
                progress.append("; ").append(rival).append(' ').append(figure(time));
            }
            System.err.println(progress);
            if (round == QUALIFYING_ROUNDS) {
                standings.keepEachLibrarysBest();
            }
        }
        return standings;
    }

    static String row(Case race, Standings standings) {
        List<Double> ratios = standings.ratios();
        return String.format(
                Locale.ROOT,
                "| %s | %s | %s | %s | %.2f | %.2f to %.2f | %s |",
                race.name(),
                figure(standings.ourMedian()),
                cell(standings, Lineup.OPEN_MPI),
                cell(standings, Lineup.MPICH),
                Standings.median(ratios),
                ratios.getFirst(),
                ratios.getLast(),
                standings.ranking().getFirst());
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

    private static Path path(String property) {
        return Path.of(System.getProperty(property));
    }
}
