package io.jmpi.it.embed;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.Communicator;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.Op;
import io.jmpi.Rendezvous;
import io.jmpi.it.Jmpirun;
import io.jmpi.it.Sandbox;
import io.jmpi.it.contract.Network;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Path;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A driver and its workers on three hosts, which are namespaces. */
class AcrossHostsTest {
    @Test
    void aJobOfOneHostAdmitsAReplacementFromAnother(@TempDir Path folder) throws IOException {
        try (Sandbox hosts = Sandbox.withNodes(folder, 2, "", "sleep infinity");
                Jmpirun.Running driver = hosts.enter(program("driver")).start()) {
            String ticket = driver.awaitLines("jmpi/", 1).getFirst();
            try (Jmpirun.Running survivor = worker(hosts, "node1", "survivor", ticket);
                    Jmpirun.Running victim = worker(hosts, "node1", "victim", ticket)) {
                victim.await().assertExitCode(3);
                try (Jmpirun.Running newcomer = worker(hosts, "node2", "newcomer", ticket)) {
                    assertThat(survivor.await().assertSuccess().lines()).endsWith("rank 0 of 2 over tcp");
                    assertThat(survivor.await().lines().getFirst()).endsWith("of 2 over sm");
                    assertThat(newcomer.await().assertSuccess().lines()).containsExactly("rank 1 of 2 over tcp");
                }
            }
        }
    }

    private static Jmpirun.Running worker(Sandbox hosts, String node, String role, String ticket) {
        return hosts.enter(node, program(role).env(Network.TICKET, ticket)).start();
    }

    private static Jmpirun program(String role) {
        return Jmpirun.java("-Djmpi.transport=sm,tcp").program(AcrossHostsTest.class, role);
    }

    public static void main(String[] args) throws InterruptedException {
        if (args[0].equals("driver")) {
            try (Rendezvous rendezvous = Rendezvous.builder(2)
                    .address(InetAddress.ofLiteral("192.0.2.254"))
                    .open()) {
                System.out.println(rendezvous.ticket());
                Thread.currentThread().join();
            }
        }
        try (Mpi mpi = Mpi.join(System.getenv(Network.TICKET))) {
            report(mpi);
            if (args[0].equals("victim")) {
                Runtime.getRuntime().halt(3);
            } else if (args[0].equals("survivor")) {
                replaceThePeer(mpi.world().shrink());
            }
        }
    }

    private static void replaceThePeer(Communicator alone) throws InterruptedException {
        Optional<Mpi> next = alone.admit();
        for (; next.isEmpty(); next = alone.admit()) {
            Thread.sleep(20);
        }
        try (Mpi mpi = next.orElseThrow()) {
            report(mpi);
        }
    }

    private static void report(Mpi mpi) {
        int rank = mpi.world().rank();
        int[] count = {1};
        mpi.world().allReduce(MpiBuffer.of(count), Op.SUM);
        mpi.world().agree(true);
        System.out.println("rank " + rank + " of " + count[0] + " over " + mpi.transportTo(1 - rank));
    }
}
