package io.jmpi.launcher.placement;

import io.jmpi.launcher.base.LaunchException;
import io.jmpi.launcher.hosts.Mapper;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The values of {@code --map-by}, {@code --rank-by} and {@code --bind-to}, with the defaults that they imply. */
public final class Policy {
    /** How ranks are numbered once they have their places. */
    enum Ranking {
        /** Host by host, in the order of mapping. */
        SLOT,
        /** Host by host, and within a host object by object. */
        FILL,
        /** One on each host in turn. */
        NODE,
        /** One on each object of each host in turn. */
        SPAN,
        /** Host by host, and within a host one on each object of {@link #rankLevel} in turn. */
        OBJECT
    }

    /** What happens when ranks have to share a core. */
    enum Overload {
        ALLOW,
        WARN,
        REFUSE
    }

    /** The objects over which a host's ranks are spread. */
    Level mapLevel = Level.NODE;

    /** The number of {@code ppr}: how many ranks each of those objects takes. */
    @Nullable
    Integer perObject;

    /** The number of {@code PE}: how many cores each rank is bound to. */
    @Nullable
    Integer coresPerRank;

    /** The cores to which the job is limited on each host. */
    @Nullable
    String coreList;

    /** Null if ranks are not bound. */
    @Nullable
    Level bindLevel;

    Ranking ranking = Ranking.SLOT;
    Level rankLevel = Level.NODE;
    Overload overload = Overload.WARN;

    private @Nullable Path rankFile;
    private boolean byNode;
    private boolean span;
    private boolean oversubscribe;
    private boolean countsThreads;
    private boolean ordered;

    /** An empty text leaves its option out. Throws {@link LaunchException} for what is unknown or contradictory. */
    public Policy(String mapBy, String rankBy, String bindTo, @Nullable Path rankFile) {
        this.rankFile = rankFile;
        boolean namesMapping = readMapping(new ArrayDeque<>(List.of(mapBy.split(":", -1))));
        readBinding(lower(bindTo));
        if (!namesMapping && coresPerRank == null && bindLevel != null) {
            mapLevel = bindLevel;
        }
        if (coresPerRank != null && mapLevel.compareTo(unit()) >= 0 && perObject == null) {
            // A rank with several cores does not fit into one, so it takes the next ones of its host.
            mapLevel = Level.NODE;
        }
        readRanking(lower(rankBy));
    }

    public @Nullable Path rankFile() {
        return rankFile;
    }

    /** Whether the number of ranks on a host, or their order, depends on its topology. */
    private boolean countsObjects() {
        return mapLevel != Level.NODE && (perObject != null || span);
    }

    /** Whether the ranks' cores have to be worked out. */
    public boolean binds() {
        return bindLevel != null || rankFile != null;
    }

    /** What counts as one core. */
    Level unit() {
        return countsThreads || mapLevel == Level.HWTHREAD || bindLevel == Level.HWTHREAD ? Level.HWTHREAD : Level.CORE;
    }

    /** The part of a host that the job is to use. */
    CpuTopology usable(CpuTopology topology, String host) {
        return coreList == null
                ? topology
                : topology.restrictTo(new CoreList(topology, unit(), "--cpu-set on " + host).processorsOf(coreList));
    }

    /** Shares ranks out among hosts. {@code perHost} is the value of {@code -N}. */
    Mapper mapper(@Nullable Integer perHost, Mapper.ObjectCounter objects) {
        if (perHost != null && perObject != null && (mapLevel != Level.NODE || !perHost.equals(perObject))) {
            throw new LaunchException("-N and ppr both say how many ranks a host takes; give one of them");
        }
        boolean multiplies = countsObjects() && (perHost == null || perObject != null);
        return new Mapper(
                perObject == null ? perHost : perObject,
                byNode || span,
                oversubscribe,
                multiplies ? objects : Mapper.ObjectCounter.ONE);
    }

    /** Returns false if the words are only qualifiers. */
    private boolean readMapping(Deque<String> words) {
        String first = words.remove();
        String word = lower(first);
        switch (word) {
            case "", "slot", "rankfile" -> {}
            case "node" -> byNode = true;
            case "ppr" -> {
                perObject = count("ppr", words.isEmpty() ? "" : words.remove());
                mapLevel = level("--map-by ppr:N:", lower(words.isEmpty() ? "" : words.remove()), " or node");
            }
            default -> {
                if (word.contains("=")) {
                    words.addFirst(first);
                    word = "";
                } else {
                    mapLevel = level("--map-by", word, ", slot, node, ppr:N:OBJECT or rankfile:file=FILE");
                }
            }
        }
        for (String qualifiers : words) {
            // Open MPI 4 allows commas between qualifiers, but a list of cores and a path have their own.
            boolean whole = lower(qualifiers).matches("(pe-list|file)=.*");
            List.of(whole ? new String[] {qualifiers} : qualifiers.split(",", -1))
                    .forEach(this::readQualifier);
        }
        if (word.equals("rankfile") && rankFile == null) {
            throw new LaunchException("--map-by rankfile needs its file, as in --map-by rankfile:file=ranks.txt");
        }
        return !word.isEmpty();
    }

    private void readQualifier(String qualifier) {
        String[] parts = qualifier.split("=", 2);
        String value = parts.length == 2 ? parts[1] : "";
        switch (lower(parts[0])) {
            case "pe" -> coresPerRank = count("PE", value);
            case "pe-list" -> coreList = value;
            case "file" -> rankFile = Path.of(value);
            case "span" -> span = true;
            case "ordered" -> ordered = true;
            case "oversubscribe" -> oversubscribe = true;
            case "nooversubscribe" -> oversubscribe = false;
            case "hwtcpus" -> countsThreads = true;
            case "corecpus" -> countsThreads = false;
            default ->
                throw new LaunchException("--map-by has no qualifier '" + qualifier + "'; it has PE=N, PE-LIST=CORES,"
                        + " ORDERED, SPAN, OVERSUBSCRIBE, NOOVERSUBSCRIBE, HWTCPUS and CORECPUS");
        }
    }

    private void readBinding(String text) {
        List<String> words = List.of(text.split("[:,]", -1));
        String word = words.getFirst();
        if (word.isEmpty()) {
            bindLevel = coresPerRank != null || ordered
                    ? unit()
                    : mapLevel != Level.NODE || coreList != null ? mapLevel : null;
        } else if (!word.equals("none")) {
            bindLevel = level("--bind-to", word, " or none");
        }
        if (coresPerRank != null && bindLevel != Level.CORE && bindLevel != Level.HWTHREAD) {
            throw new LaunchException("PE=" + coresPerRank + " binds each rank to that many cores, which --bind-to "
                    + word + " contradicts; leave one of them out");
        }
        if ((coreList != null || rankFile != null) && word.equals("none")) {
            throw new LaunchException("a rank file or a list of cores binds the ranks, which --bind-to none"
                    + " contradicts; leave one of them out");
        }
        overload = oversubscribe ? Overload.ALLOW : coresPerRank != null ? Overload.REFUSE : Overload.WARN;
        for (String qualifier : words.subList(1, words.size())) {
            switch (qualifier) {
                case "overload-allowed", "overload" -> overload = Overload.ALLOW;
                case "no-overload" -> overload = Overload.REFUSE;
                case "if-supported" -> {}
                default ->
                    throw new LaunchException("--bind-to has no qualifier '" + qualifier
                            + "'; it has overload-allowed, no-overload and if-supported");
            }
        }
    }

    private void readRanking(String word) {
        boolean mapsToCores = mapLevel.compareTo(Level.CORE) >= 0;
        ranking = switch (word) {
            case "" -> byNode ? Ranking.NODE : span ? Ranking.SPAN : mapsToCores ? Ranking.SLOT : Ranking.FILL;
            case "slot" -> Ranking.SLOT;
            case "fill" -> Ranking.FILL;
            case "node" -> Ranking.NODE;
            case "span" -> Ranking.SPAN;
            default -> {
                rankLevel = level("--rank-by", word, ", slot, node, fill or span");
                yield Ranking.OBJECT;
            }
        };
        boolean spreads = byNode || span || holdsSeveralCores(mapLevel) || holdsSeveralCores(bindLevel);
        boolean counts = perObject != null || coresPerRank != null || coreList != null;
        if (rankFile != null && (!word.isEmpty() || spreads || counts)) {
            throw new LaunchException("a rank file gives each rank its host and its cores; leave out --map-by,"
                    + " --rank-by, --bind-to and --cpu-set");
        }
    }

    private static boolean holdsSeveralCores(@Nullable Level level) {
        return level != null && level != Level.NODE && level.compareTo(Level.CORE) < 0;
    }

    private static Level level(String option, String word, String others) {
        Level level = Level.named(word);
        if (level == null) {
            throw new LaunchException(option + " takes " + Level.NAMES + others + ", not '" + word + "'");
        }
        return level;
    }

    private static int count(String name, String text) {
        int count = text.matches("\\d{1,9}") ? Integer.parseInt(text) : 0;
        if (count < 1 || count > Mapper.MAX_RANKS_PER_HOST) {
            throw new LaunchException(name + " of --map-by takes a number from 1 to " + Mapper.MAX_RANKS_PER_HOST
                    + ", not '" + text + "'");
        }
        return count;
    }

    private static String lower(String text) {
        return text.toLowerCase(Locale.ROOT);
    }
}
