package io.jmpi.it.bench;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

/** The times of one case so far, round by round, in microseconds. */
final class Standings {
    private final List<Double> ours = new ArrayList<>();
    private final Map<Contender, List<Double>> theirs = new LinkedHashMap<>();

    Standings(List<Contender> rivals) {
        rivals.forEach(rival -> theirs.put(rival, new ArrayList<>()));
    }

    void addOurs(double time) {
        ours.add(time);
    }

    void add(Contender rival, double time) {
        theirs.get(rival).add(time);
    }

    /** The rivals still in the race, with the lowest median first. */
    List<Contender> ranking() {
        return theirs.keySet().stream()
                .sorted(Comparator.comparingDouble(rival -> theirs.get(rival).isEmpty() ? 0 : median(rival)))
                .toList();
    }

    /** Empty if the library is not in this race. */
    Optional<Contender> best(String library) {
        return ranking().stream()
                .filter(rival -> rival.library().equals(library))
                .findFirst();
    }

    void keepEachLibrarysBest() {
        theirs.keySet()
                .retainAll(theirs.keySet().stream()
                        .flatMap(rival -> best(rival.library()).stream())
                        .toList());
    }

    double ourMedian() {
        return median(ours);
    }

    double median(Contender rival) {
        return median(theirs.get(rival));
    }

    /** Our time over the leading rival's in the same round, for each round, in ascending order. */
    List<Double> ratios() {
        List<Double> leader = theirs.get(ranking().getFirst());
        return IntStream.range(0, ours.size())
                .mapToObj(round -> ours.get(round) / leader.get(round))
                .sorted()
                .toList();
    }

    static double median(List<Double> values) {
        List<Double> sorted = values.stream().sorted().toList();
        return (sorted.get((sorted.size() - 1) / 2) + sorted.get(sorted.size() / 2)) / 2;
    }
}
