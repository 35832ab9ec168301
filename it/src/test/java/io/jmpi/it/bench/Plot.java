package io.jmpi.it.bench;

import java.math.BigDecimal;
import java.util.DoubleSummaryStatistics;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * A sweep as an SVG, with logarithmic axes. One line is the median of the fastest rival at each size. jmpi's is that
 * times the median ratio, so the distance between the two is just what the tables give.
 */
final class Plot {
    private static final int WIDTH = 720;
    private static final int HEIGHT = 400;
    private static final int LEFT = 70;
    private static final int RIGHT = WIDTH - 30;
    private static final int TOP = 40;
    private static final int BOTTOM = HEIGHT - 40;
    private static final List<String> COLOURS = List.of("#d55e00", "#0072b2");

    private final Map<String, SortedMap<Integer, Double>> lines = new LinkedHashMap<>();
    private final StringBuilder svg = new StringBuilder();
    private final Case sweep;
    private final boolean rate;
    private final int lowestDecade;
    private final int highestDecade;

    private Plot(Case sweep, SortedMap<Integer, Standings> bySize) {
        this.sweep = sweep;
        this.rate = sweep.benchmark().startsWith("bandwidth");
        bySize.forEach((size, standings) -> {
            double rival = standings.median(standings.ranking().getFirst());
            add("jmpi", size, rival * Standings.median(standings.ratios()));
            add("Fastest C", size, rival);
        });
        DoubleSummaryStatistics decades = lines.values().stream()
                .flatMap(line -> line.values().stream())
                .mapToDouble(Math::log10)
                .summaryStatistics();
        this.lowestDecade = (int) Math.floor(decades.getMin());
        this.highestDecade = (int) Math.floor(decades.getMax()) + 1;
    }

    static String of(Case sweep, SortedMap<Integer, Standings> bySize) {
        return new Plot(sweep, bySize).draw();
    }

    private void add(String library, int size, double microseconds) {
        lines.computeIfAbsent(library, _ -> new TreeMap<>()).put(size, rate ? size / microseconds : microseconds);
    }

    private String draw() {
        print(
                "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 %d %d' font-family='sans-serif' font-size='13'>",
                WIDTH, HEIGHT);
        print("<rect width='100%%' height='100%%' fill='white'/>");
        print(
                "<text x='%d' y='24' font-size='15'>%s of 2 ranks on shared memory, in %s</text>",
                LEFT,
                sweep.benchmark().split(" ")[0],
                rate ? "MB/s (higher is better)" : "microseconds (lower is better)");
        drawGrid();
        int index = 0;
        for (String library : lines.keySet()) {
            drawLine(library, index++);
        }
        print("</svg>");
        return svg.toString();
    }

    private void drawGrid() {
        for (int decade = lowestDecade; decade <= highestDecade; decade++) {
            double y = y(Math.pow(10, decade));
            print("<path d='M%d %.1fH%d' stroke='#ddd'/>", LEFT, y, RIGHT);
            print(
                    "<text x='%d' y='%.1f' text-anchor='end'>%s</text>",
                    LEFT - 8, y + 4, BigDecimal.ONE.scaleByPowerOfTen(decade).toPlainString());
        }
        for (int size = sweep.largest(); size >= sweep.smallest(); size /= 8) {
            print("<path d='M%.1f %dV%d' stroke='#ddd'/>", x(size), TOP, BOTTOM);
            print("<text x='%.1f' y='%d' text-anchor='middle'>%s</text>", x(size), BOTTOM + 20, Tables.bytes(size));
        }
    }

    private void drawLine(String library, int index) {
        String colour = COLOURS.get(index);
        print("<polyline fill='none' stroke='%s' stroke-width='%d' points='", colour, index == 0 ? 3 : 2);
        lines.get(library).forEach((size, value) -> print("%.1f,%.1f", x(size), y(value)));
        print(
                "'/><text x='%d' y='%d' fill='%s' font-weight='bold'>%s</text>",
                LEFT + 12, TOP + 20 + 18 * index, colour, library);
    }

    private double x(int size) {
        return LEFT
                + (RIGHT - LEFT)
                        * Math.log((double) size / sweep.smallest())
                        / Math.log((double) sweep.largest() / sweep.smallest());
    }

    private double y(double value) {
        return BOTTOM - (BOTTOM - TOP) * (Math.log10(value) - lowestDecade) / (highestDecade - lowestDecade);
    }

    @SuppressWarnings("AnnotateFormatMethod")
    private void print(String format, Object... values) {
        svg.append(String.format(Locale.ROOT, format, values)).append('\n');
    }
}
