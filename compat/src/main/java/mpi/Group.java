package mpi;

import static io.jmpi.compat.base.ErrorClass.ERR_GROUP;
import static io.jmpi.compat.base.ErrorClass.ERR_RANK;

import io.jmpi.compat.comm.CommHandle;
import io.jmpi.compat.comm.ProcessId;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** An ordered set of processes, which may be of several worlds. No call here involves another process. */
public final class Group implements Freeable {
    private @Nullable List<ProcessId> members;

    Group(List<ProcessId> members) {
        this.members = members;
    }

    static List<ProcessId> membersOf(@Nullable Group group) {
        List<ProcessId> members = group == null ? null : group.members;
        if (members == null) {
            throw ERR_GROUP.error("the group is null or has been freed; give one that is in use");
        }
        return members;
    }

    /** Where each of some processes is among others, or {@link MPI#UNDEFINED}. */
    static int[] ranksOf(List<ProcessId> sought, List<ProcessId> among) {
        Map<ProcessId, Integer> ranks = new HashMap<>();
        among.forEach(process -> ranks.put(process, ranks.size()));
        return sought.stream()
                .mapToInt(process -> ranks.getOrDefault(process, MPI.UNDEFINED))
                .toArray();
    }

    /** The ranks of a group's members in a communicator that must have them all. */
    static int[] ranksIn(CommHandle handle, @Nullable Group group) {
        int[] ranks = ranksOf(membersOf(group), handle.group());
        if (IntStream.of(ranks).anyMatch(rank -> rank == MPI.UNDEFINED)) {
            throw ERR_GROUP.error("the group has processes from elsewhere; make it from this object's getGroup");
        }
        return ranks;
    }

    static int likeness(List<ProcessId> one, List<ProcessId> other) {
        if (one.equals(other)) {
            return MPI.IDENT;
        }
        return Set.copyOf(one).equals(Set.copyOf(other)) ? MPI.SIMILAR : MPI.UNEQUAL;
    }

    public int getSize() throws MPIException {
        return Errors.WORLD.call(() -> membersOf(this).size());
    }

    /** The caller's rank, or {@link MPI#UNDEFINED}. */
    public int getRank() throws MPIException {
        int rank = Errors.WORLD.call(
                () -> membersOf(this).indexOf(Session.universe().home.self()));
        return rank < 0 ? MPI.UNDEFINED : rank;
    }

    /** {@link MPI#GROUP_EMPTY} stays as it is. */
    @Override
    public void free() throws MPIException {
        Errors.WORLD.run(() -> membersOf(this));
        if (!equals(MPI.GROUP_EMPTY)) {
            members = null;
        }
    }

    public boolean isNull() {
        return members == null;
    }

    public static int[] translateRanks(Group group1, int[] ranks1, Group group2) throws MPIException {
        return Errors.WORLD.call(() -> {
            int[] all = ranksOf(membersOf(group1), membersOf(group2));
            return IntStream.of(ranks1)
                    .map(rank -> rank == MPI.PROC_NULL
                            ? rank
                            : all[CommHandle.checkRank(ERR_RANK, "rank", rank, all.length)])
                    .toArray();
        });
    }

    /** Returns {@link MPI#IDENT}, {@link MPI#SIMILAR} or {@link MPI#UNEQUAL}. */
    public static int compare(Group group1, Group group2) throws MPIException {
        return Errors.WORLD.call(() -> likeness(membersOf(group1), membersOf(group2)));
    }

    public static Group union(Group group1, Group group2) throws MPIException {
        return of(() -> Stream.concat(membersOf(group1).stream(), membersOf(group2).stream())
                .distinct());
    }

    public static Group intersection(Group group1, Group group2) throws MPIException {
        return of(() -> membersOf(group1).stream().filter(Set.copyOf(membersOf(group2))::contains));
    }

    public static Group difference(Group group1, Group group2) throws MPIException {
        return of(() -> without(membersOf(group1), membersOf(group2)));
    }

    public Group incl(int[] ranks) throws MPIException {
        return of(() -> pick(IntStream.of(ranks)).stream());
    }

    public Group excl(int[] ranks) throws MPIException {
        return of(() -> without(membersOf(this), pick(IntStream.of(ranks))));
    }

    /** Each range is a first rank, a last rank and a stride. */
    public Group rangeIncl(int[][] ranges) throws MPIException {
        return of(() -> pick(Stream.of(ranges).flatMapToInt(Group::expand)).stream());
    }

    /** Each range is a first rank, a last rank and a stride. */
    public Group rangeExcl(int[][] ranges) throws MPIException {
        return of(() -> without(membersOf(this), pick(Stream.of(ranges).flatMapToInt(Group::expand))));
    }

    private List<ProcessId> pick(IntStream ranks) {
        List<ProcessId> all = membersOf(this);
        List<ProcessId> picked = ranks.mapToObj(
                        rank -> all.get(CommHandle.checkRank(ERR_RANK, "rank", rank, all.size())))
                .toList();
        if (Set.copyOf(picked).size() < picked.size()) {
            throw ERR_RANK.error("a rank is listed twice; give each once");
        }
        return picked;
    }

    private static IntStream expand(int[] range) {
        if (range.length != 3 || range[2] == 0 || ((long) range[1] - range[0]) * range[2] < 0) {
            throw ERR_RANK.error(Arrays.toString(range)
                    + " is no range; give a first rank, a last rank and a stride that leads there");
        }
        return IntStream.rangeClosed(0, (range[1] - range[0]) / range[2]).map(step -> range[0] + step * range[2]);
    }

    private static Stream<ProcessId> without(List<ProcessId> all, List<ProcessId> excluded) {
        return all.stream().filter(Predicate.not(Set.copyOf(excluded)::contains));
    }

    private static Group of(Supplier<Stream<ProcessId>> members) throws MPIException {
        return Errors.WORLD.call(() -> new Group(members.get().toList()));
    }
}
