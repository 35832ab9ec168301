package io.jmpi.it.compat;

import static io.jmpi.it.compat.Scenarios.WORLD;
import static io.jmpi.it.compat.Scenarios.assertFails;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.InstanceOfAssertFactories.MAP;

import io.jmpi.runtime.comm.ContextIdAllocator;
import io.jmpi.runtime.spi.RuntimeAccess;
import java.util.List;
import mpi.Comm;
import mpi.Group;
import mpi.Info;
import mpi.Interop;
import mpi.Intracomm;
import mpi.MPI;
import mpi.MPIException;

final class CommunicatorScenarios {
    private CommunicatorScenarios() {}

    static void groupsFollowTheRulesOfSets() throws MPIException {
        Group all = WORLD.getGroup();
        Group ends = all.rangeIncl(new int[][] {{2, 0, -2}});
        assertThat(Group.translateRanks(all, new int[] {0, 1, 2, MPI.PROC_NULL}, ends))
                .containsExactly(1, MPI.UNDEFINED, 0, MPI.PROC_NULL);
        assertThat(Group.compare(Group.union(ends, all), all)).isEqualTo(MPI.SIMILAR);
        assertThat(Group.compare(Group.intersection(all, ends), all.excl(new int[] {1})))
                .isEqualTo(MPI.IDENT);
        assertThat(Group.compare(Group.difference(ends, all), MPI.GROUP_EMPTY)).isEqualTo(MPI.IDENT);
        assertFails(MPI.ERR_RANK, "twice", () -> all.incl(new int[] {1, 1}));
    }

    static void createGroupNeedsOnlyItsMembers() throws MPIException {
        if (WORLD.getRank() != 1) {
            Comm ends = WORLD.createGroup(WORLD.getGroup().incl(new int[] {2, 0}), 5);
            int[] ranks = new int[2];
            ends.allGather(new int[] {WORLD.getRank()}, 1, MPI.INT, ranks, 1, MPI.INT);
            assertThat(ranks).containsExactly(2, 0);
            ends.free();
        }
    }

    static void ranksThatAreLeftOutGetANullCommunicator() throws MPIException {
        int rank = WORLD.getRank();
        assertThat(WORLD.create(WORLD.getGroup().incl(new int[] {1})).isNull()).isEqualTo(rank != 1);
        Comm part = WORLD.split(rank == 0 ? MPI.UNDEFINED : 4, -rank);
        if (rank == 0) {
            assertFails(MPI.ERR_COMM, "isNull", part::getRank);
        } else {
            assertThat(part.getRank()).isEqualTo(2 - rank);
        }
        assertThat(Comm.compare(WORLD, WORLD.splitType(Comm.TYPE_SHARED, -rank, MPI.INFO_NULL)))
                .isEqualTo(MPI.SIMILAR);
    }

    static void iDupDoesNotWaitForOtherRanks() throws MPIException {
        int rank = WORLD.getRank();
        if (rank == 1) {
            WORLD.recv(null, 0, MPI.BYTE, 0, 0);
        }
        Intracomm duplicate = WORLD.iDup();
        if (rank == 0) {
            WORLD.sSend(null, 0, MPI.BYTE, 1, 0);
            duplicate.getRequest().waitFor();
        }
        int[] sum = {rank};
        duplicate.allReduce(sum, 1, MPI.INT, MPI.SUM);
        assertThat(sum).containsExactly(3);
        assertThat(Comm.compare(WORLD, duplicate)).isEqualTo(MPI.CONGRUENT);
        duplicate.free();
        assertThat(duplicate.isNull()).isTrue();
    }

    static void anIDupThatCannotStartGivesItsContextBack() throws MPIException {
        Intracomm revoked = MPI.COMM_SELF.dup();
        revoked.setErrhandler(MPI.ERRORS_RETURN);
        Interop.communicator(revoked).revoke();
        ContextIdAllocator ids = RuntimeAccess.contextsOf(Interop.mpi());
        long before = ids.reserve();

        assertFails(MPI.ERR_OTHER, "revoked", revoked::iDup);

        assertThat(ids).extracting("inUse", MAP).containsKey(before).doesNotContainKey(before + 2);
        ids.giveUp(before);
        revoked.free();
    }

    static void aDuplicateHasTheAttributesAndTheHandler() throws MPIException {
        int key = Comm.createKeyval();
        WORLD.setAttr(key, "value");
        Comm duplicate = WORLD.dup();
        WORLD.deleteAttr(key);
        assertThat(duplicate.getAttr(key)).isEqualTo("value");
        assertThat(WORLD.getAttr(key)).isNull();
        assertThat(duplicate.getErrhandler()).isSameAs(MPI.ERRORS_RETURN);
        assertFails(MPI.ERR_KEYVAL, "createKeyval", () -> MPI.INT.setAttr(key, 1));
        assertFails(MPI.ERR_KEYVAL, "predefined", () -> WORLD.setAttr(MPI.TAG_UB, 1));
    }

    static void infoKeepsItsKeysInOrder() throws MPIException {
        Info info = new Info();
        info.set("b", "1");
        info.set("a", "2");
        Info copy = info.clone();
        info.delete("b");
        assertThat(List.of(info.getKey(0), copy.getKey(0), copy.get("a"))).containsExactly("a", "b", "2");
        assertFails(MPI.ERR_INFO_NOKEY, "no key b", () -> info.delete("b"));
        assertThat(MPI.INFO_ENV.get("maxprocs")).isEqualTo("3");
    }
}
