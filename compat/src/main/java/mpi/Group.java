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

/**
 * An ordered set of processes, from which a communicator can be made. The processes may belong to several worlds. No
 * method of this class communicates.
 *
 * {@snippet :
 * Group workers = MPI.COMM_WORLD.getGroup().excl(new int[] {0});
 * Intracomm comm = MPI.COMM_WORLD.create(workers); // Rank 0 gets a null communicator.
 * workers.free();
 * }
 */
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

    /**
     * Counts the processes ({@code MPI_Group_size}).
     *
     * @return their number
     * @throws MPIException if a group has been freed, or an argument is not valid
     */
    public int getSize() throws MPIException {
        return Errors.WORLD.call(() -> membersOf(this).size());
    }

    /**
     * Returns this process's position in the group ({@code MPI_Group_rank}).
     *
     * @return its rank, or {@link MPI#UNDEFINED} if it is not a member
     * @throws MPIException if a group has been freed, or an argument is not valid
     */
    public int getRank() throws MPIException {
        int rank = Errors.WORLD.call(
                () -> membersOf(this).indexOf(Session.universe().home.self()));
        return rank < 0 ? MPI.UNDEFINED : rank;
    }

    /**
     * Releases this group ({@code MPI_Group_free}). {@link MPI#GROUP_EMPTY} stays usable.
     *
     * @throws MPIException if it has been freed already
     */
    @Override
    public void free() throws MPIException {
        Errors.WORLD.run(() -> membersOf(this));
        if (!equals(MPI.GROUP_EMPTY)) {
            members = null;
        }
    }

    /**
     * Tells whether this is {@code MPI_GROUP_NULL}.
     *
     * @return true if it has been freed
     */
    public boolean isNull() {
        return members == null;
    }

    /**
     * Finds the ranks that some processes of one group have in another ({@code MPI_Group_translate_ranks}).
     *
     * @param group1 the first group
     * @param ranks1 ranks of the first group, or {@link MPI#PROC_NULL}, which stays as it is
     * @param group2 the second group
     * @return their ranks in the second group, with {@link MPI#UNDEFINED} for a process that is not in it
     * @throws MPIException if a group has been freed, or an argument is not valid
     */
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

    /**
     * Compares two groups ({@code MPI_Group_compare}).
     *
     * @param group1 the first group
     * @param group2 the second group
     * @return {@link MPI#IDENT} for the same processes in the same order, {@link MPI#SIMILAR} for another order, and
     *     otherwise {@link MPI#UNEQUAL}
     * @throws MPIException if a group has been freed, or an argument is not valid
     */
    public static int compare(Group group1, Group group2) throws MPIException {
        return Errors.WORLD.call(() -> likeness(membersOf(group1), membersOf(group2)));
    }

    /**
     * Makes a group of the first group's processes, followed by those that are only in the second
     * ({@code MPI_Group_union}).
     *
     * @param group1 the first group
     * @param group2 the second group
     * @return the new group
     * @throws MPIException if a group has been freed, or an argument is not valid
     */
    public static Group union(Group group1, Group group2) throws MPIException {
        return of(() -> Stream.concat(membersOf(group1).stream(), membersOf(group2).stream())
                .distinct());
    }

    /**
     * Makes a group of the processes that are in both groups, in the order of the first
     * ({@code MPI_Group_intersection}).
     *
     * @param group1 the first group
     * @param group2 the second group
     * @return the new group
     * @throws MPIException if a group has been freed, or an argument is not valid
     */
    public static Group intersection(Group group1, Group group2) throws MPIException {
        return of(() -> membersOf(group1).stream().filter(Set.copyOf(membersOf(group2))::contains));
    }

    /**
     * Makes a group of the first group's processes that are not in the second ({@code MPI_Group_difference}).
     *
     * @param group1 the first group
     * @param group2 the second group
     * @return the new group
     * @throws MPIException if a group has been freed, or an argument is not valid
     */
    public static Group difference(Group group1, Group group2) throws MPIException {
        return of(() -> without(membersOf(group1), membersOf(group2)));
    }

    /**
     * Makes a group of the listed ranks, in the order of the list ({@code MPI_Group_incl}).
     *
     * @param ranks ranks of this group, each at most once
     * @return the new group
     * @throws MPIException if a group has been freed, or an argument is not valid
     */
    public Group incl(int[] ranks) throws MPIException {
        return of(() -> pick(IntStream.of(ranks)).stream());
    }

    /**
     * Makes a group of all ranks but the listed ones ({@code MPI_Group_excl}).
     *
     * @param ranks ranks of this group, each at most once
     * @return the new group
     * @throws MPIException if a group has been freed, or an argument is not valid
     */
    public Group excl(int[] ranks) throws MPIException {
        return of(() -> without(membersOf(this), pick(IntStream.of(ranks))));
    }

    /**
     * Makes a group of the ranks in some ranges ({@code MPI_Group_range_incl}).
     *
     * @param ranges triples of a first rank, a last rank and a stride, which name each rank at most once
     * @return the new group
     * @throws MPIException if a group has been freed, or an argument is not valid
     */
    public Group rangeIncl(int[][] ranges) throws MPIException {
        return of(() -> pick(Stream.of(ranges).flatMapToInt(Group::expand)).stream());
    }

    /**
     * Makes a group of all ranks but those in some ranges ({@code MPI_Group_range_excl}).
     *
     * @param ranges triples of a first rank, a last rank and a stride, which name each rank at most once
     * @return the new group
     * @throws MPIException if a group has been freed, or an argument is not valid
     */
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
