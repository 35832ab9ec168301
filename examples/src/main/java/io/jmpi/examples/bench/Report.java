package io.jmpi.examples.bench;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Collectors;

/** Lays results out as OSU's table, or as CSV. */
final class Report {
    /** A heading for the table, a name for CSV, and the cell for a size and its timing. */
    private record Column(String heading, String key, BiFunction<Long, Timing, Object> cell) {}

    private final Options options;
    private final int ranks;
    private final String transport;
    private final List<Column> columns;

    Report(Options options, int ranks, String transport) {
        this.options = options;
        this.ranks = ranks;
        this.transport = transport;
        this.columns = columns(options, ranks);
    }

    List<String> header(Duration warmUp) {
        if (options.csv) {
            return List.of("benchmark,transport,memory,ranks,size,"
                    + columns.stream().map(Column::key).collect(Collectors.joining(",")));
        }
        Benchmark benchmark = options.benchmark;
        String window = benchmark.style == Benchmark.Style.WINDOWED ? ", window: " + options.window() : "";
        return List.of(
                "# jmpi " + benchmark.title + " Test",
                "# Transport: " + transport + ", ranks: " + ranks + ", memory: " + options.memory() + window,
                String.format(Locale.ROOT, "# JIT warm-up: %.1f s", warmUp.toMillis() / 1e3),
                tabulate("# Size", columns.stream().map(Column::heading).toList()));
    }

    String row(long size, Timing timing) {
        List<String> cells = columns.stream()
                .map(column -> format(column.cell().apply(size, timing)))
                .toList();
        if (options.csv) {
            return options.benchmark + "," + transport + "," + options.memory() + "," + ranks + "," + size + ","
                    + String.join(",", cells);
        }
        return tabulate(Long.toString(size), cells);
    }

    private static List<Column> columns(Options options, int ranks) {
        List<Column> columns = new ArrayList<>();
        for (Metric metric : options.benchmark.metrics()) {
            columns.add(new Column(metric.heading, metric.key, (size, timing) -> metric.of(timing.mean(), size)));
        }
        if (options.memory() == BufferKind.DEVICE || options.memory() == BufferKind.MANAGED) {
            int blocks = options.benchmark.blocks(ranks);
            options.benchmark.busFactor(ranks).ifPresent(factor -> {
                columns.add(gigabytesPerSecond("algbw", blocks));
                columns.add(gigabytesPerSecond("busbw", blocks * factor));
            });
        }
        if (options.benchmark == Benchmark.OVERLAP) {
            columns.add(overlap("Pure Comm(us)", "pure_us", figures -> figures.pure() / 1e3));
            columns.add(overlap("Exposed Comm(us)", "exposed_us", figures -> figures.exposed() / 1e3));
            columns.add(overlap("Overlap(%)", "overlap_percent", Overlap.Figures::percent));
        }
        Metric main = options.benchmark.metrics().getLast();
        if (options.full) {
            columns.add(variant(
                    "Min", main, (size, it) -> Math.min(main.of(it.fastest(), size), main.of(it.slowest(), size))));
            columns.add(variant(
                    "Max", main, (size, it) -> Math.max(main.of(it.fastest(), size), main.of(it.slowest(), size))));
            columns.add(new Column("Iterations", "iterations", (_, timing) -> timing.iterations()));
        }
        for (int thousandths : options.percentiles()) {
            int index = options.percentiles().indexOf(thousandths);
            columns.add(variant(
                    "P" + thousandths / 10 + (thousandths % 10 == 0 ? "" : "." + thousandths % 10),
                    main,
                    (size, timing) -> main.of(timing.percentiles().get(index), size)));
        }
        if (options.validating) {
            columns.add(new Column("Validation", "validation", (_, timing) -> timing.valid() ? "Pass" : "Fail"));
        }
        return columns;
    }

    /** Under the name that nccl-tests gives it, for that many times the size. */
    private static Column gigabytesPerSecond(String name, double sizes) {
        return new Column(name + "(GB/s)", name + "_gb_per_s", (size, timing) -> size * sizes / timing.mean());
    }

    private static Column variant(String prefix, Metric metric, BiFunction<Long, Timing, Object> cell) {
        return new Column(prefix + " " + metric.noun, prefix.toLowerCase(Locale.ROOT) + "_" + metric.key, cell);
    }

    private static Column overlap(String heading, String key, Function<Overlap.Figures, Double> figure) {
        return new Column(
                heading, key, (_, timing) -> timing.overlap() == null ? Double.NaN : figure.apply(timing.overlap()));
    }

    private String format(Object cell) {
        return cell instanceof Double figure
                ? String.format(Locale.ROOT, options.csv ? "%.4f" : "%.2f", figure)
                : cell.toString();
    }

    private static String tabulate(String first, List<String> cells) {
        return cells.stream().map("%20s"::formatted).collect(Collectors.joining("", "%-10s".formatted(first), ""));
    }
}
