package io.jmpi.launcher.hosts;

import io.jmpi.launcher.base.LaunchException;
import io.jmpi.launcher.base.TextFile;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Open MPI's file with a line such as {@code rank 0=node1 slot=1:0-2} for each rank. A {@code #} starts a comment. */
public final class RankFile {
    private static final Pattern LINE = Pattern.compile(
            "(?i)\\h*+rank\\h++(\\d{1,9})\\h*+=\\h*+(\\H{1,1024}+)\\h++slots?\\h*+=([\\h\\d*:;,-]{1,4096})");

    /** The host with that index among those of the host file or the allocation. */
    private static final Pattern RELATIVE_HOST = Pattern.compile("\\+[nN](\\d{1,9})");

    private final Path file;
    private final TreeMap<Integer, Entry> entries = new TreeMap<>();

    /** The hosts of the pool, in their order. */
    private final List<Host> listed;

    private final Map<String, Host> byKey = new HashMap<>();

    /**
     * A rank's line.
     *
     * @param cores as written after {@code slot=}
     * @param origin the file and the line, for messages
     */
    public record Entry(Host host, String cores, String origin) {}

    /** If the job has a {@code pool} of hosts, the file picks from it. */
    public RankFile(Path file, @Nullable HostPool pool) {
        this.file = file;
        this.listed = pool == null
                ? List.of()
                : pool.entries().stream().map(HostEntry::host).toList();
        listed.forEach(host -> byKey.put(host.key(), host));
        List<String> lines = TextFile.lines(file, "rank file");
        for (int index = 0; index < lines.size(); index++) {
            String text = lines.get(index).split("#", 2)[0];
            if (!text.matches("\\h*+")) {
                add(text, file + ":" + (index + 1));
            }
        }
        if (entries.isEmpty()) {
            throw new LaunchException(file + " names no rank; write lines such as: rank 0=node1 slot=0-3");
        }
    }

    /** One more than its highest rank. */
    public int size() {
        return entries.lastKey() + 1;
    }

    /** The lines of a job with this many ranks, by rank. */
    public List<Entry> first(int ranks) {
        return IntStream.range(0, ranks)
                .mapToObj(rank -> {
                    Entry entry = entries.get(rank);
                    if (entry == null) {
                        throw new LaunchException(file + " has no line for rank " + rank + "; add one, or lower -n");
                    }
                    return entry;
                })
                .toList();
    }

    private void add(String text, String origin) {
        Matcher parts = LINE.matcher(text);
        if (!parts.matches()) {
            throw new LaunchException(origin + ": cannot tell what " + Host.quote(text.strip())
                    + " means; write rank N=HOST slot=CORES, or rank N=HOST slot=SOCKET:CORES");
        }
        int rank = Integer.parseInt(parts.group(1));
        Entry entry = new Entry(host(parts.group(2), origin), parts.group(3).replaceAll("\\h", ""), origin);
        Entry earlier = entries.put(rank, entry);
        if (earlier != null) {
            throw new LaunchException(origin + ": rank " + rank + " is at " + earlier.origin + " too; keep one line");
        }
    }

    private Host host(String word, String origin) {
        Matcher relative = RELATIVE_HOST.matcher(word);
        if (relative.matches()) {
            int index = Integer.parseInt(relative.group(1));
            if (index >= listed.size()) {
                throw new LaunchException(origin + ": " + word + " counts from 0 among the job's " + listed.size()
                        + " hosts; name more with --host or --hostfile");
            }
            return listed.get(index);
        }
        Host named = HostLine.parse(word, origin).host();
        if (!listed.isEmpty() && !byKey.containsKey(named.key())) {
            throw new LaunchException(origin + ": " + named + " is not among the job's hosts, such as "
                    + listed.getFirst() + "; spell it as they do, or add it to them");
        }
        return byKey.computeIfAbsent(named.key(), _ -> named);
    }
}
