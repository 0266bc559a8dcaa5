/* The hand-off of chunks between one thread, its signal handler and the collector: the stub of
 * probes/nanolap.h, runtime/host/ring.c, runtime/pool_list.h and collector/session/drain.c.
 *
 * Each access to shared memory starts with ACCESS, where another party may run. They happen in
 * program order: weaker orderings are not modelled. The host may die at any point, which also stands
 * for a handler that never returns. It must hold that:
 *
 *   - each committed record is collected once, with its own payload, however the host ends;
 *   - no word is written twice, or in a chunk that is free, and no chunk has two owners;
 *   - once all probes have finished, one pass gets them all and finds no hole.
 *
 * The environment gives the sizes, and OMIT, the number of a step to take out. */
#define ONE_ADD 1        /* a place is reserved by one instruction */
#define ANNOUNCE_FIRST 2 /* a chunk is announced before it is installed */
#define COMPARE 3        /* it is installed only if no handler came between */
#define VOIDING 4        /* and is otherwise marked void */
#define MARKING 5        /* a marker goes before a payload */
#define COMMIT_LAST 6    /* and the first word after it */
#define CHANGES 7        /* a list's head counts its changes */
#define ZEROING 8        /* a chunk is zeroed before it is freed */
#define HOLDING 9        /* a hole keeps its chunk from being freed */
#define REVISITING 10    /* and is looked at again */
#define RESCANNING 11    /* the search for its end is made twice */
#define VOID_LAST 12     /* a later chunk is searched first, and then checked for being void */
#define DEATH_FIRST 13   /* a death is noticed before the announcements are taken */
#define WITH(step) (omit != step)

#define CHUNKS_MAX 3
#define WORDS 4
#define PAYLOAD 100
#define MARKER 254
#define VOID 255
#define WORD(chunk, at) words[(chunk - 1) * WORDS + at]
#define IS_WRITTEN(word) (word != 0 && word != MARKER)

#define THREAD 1
#define HANDLER 2
#define COLLECTOR 3
#define ACCESS turn = 0; turn == _pid

byte omit, room, hits[COLLECTOR]; /* that each has still to fire */
byte turn;
bool in_handler, is_dead;

byte words[CHUNKS_MAX * WORDS];
byte links[CHUNKS_MAX + 1], free, announced;
byte cursor_chunk, cursor_at;
/* Counting changes has this effect: a pop fails if the list has changed since it read the head. */
bool is_current[COLLECTOR];

/* For the assertions only. */
bool is_free[CHUNKS_MAX + 1];
byte committed, collected;

/* A retry leaves no trace, so only the attempt that succeeds is shown. */
inline push(list, cell)
{
    links[cell] = list; list = cell
}

inline free_list_changed()
{
    is_current[THREAD] = false; is_current[HANDLER] = false
}

/* ---- The host. An odd word is the first of a record that has a payload. ---- */

inline pop()
{
    do
    :: ACCESS; fresh = free; is_current[_pid] = fresh != 0;
       if :: !fresh -> break :: else fi;
       ACCESS; next = links[fresh];
       ACCESS;
       if
       :: free == fresh && (is_current[_pid] || !WITH(CHANGES)) ->
          assert(is_free[fresh]);
          is_free[fresh] = false; free = next; next = 0; free_list_changed();
          break
       :: else -> fresh = 0; next = 0
       fi
    od
}

inline add()
{
    ACCESS; chunk = cursor_chunk; at = cursor_at;
    if :: !WITH(ONE_ADD) -> ACCESS :: else fi;
    cursor_chunk = chunk; cursor_at = at + size
}

inline store(into, where, value)
{
    ACCESS;
    assert(!is_free[into] && !IS_WRITTEN(WORD(into, where)));
    WORD(into, where) = value
}

#define IS_FULL (!chunk || at >= room)
#define IS_UNCHANGED (cursor_chunk == chunk && cursor_at == at + size)

/* Leaves `chunk` 0 if the event is dropped. */
inline reserve_slowly()
{
    do
    :: add();
       if :: !IS_FULL -> break :: else fi;
       pop();
       if
       :: !fresh ->
          ACCESS;
          if :: IS_UNCHANGED -> cursor_chunk = 0; cursor_at = 0 :: else fi;
          chunk = 0; break
       :: else
       fi;
       if :: WITH(ANNOUNCE_FIRST) -> ACCESS; push(announced, fresh) :: else fi;
       ACCESS;
       if
       :: IS_UNCHANGED || !WITH(COMPARE) -> cursor_chunk = fresh; cursor_at = size; chunk = fresh
       :: else -> chunk = 0
       fi;
       at = 0;
       if :: !WITH(ANNOUNCE_FIRST) -> ACCESS; push(announced, fresh) :: else fi;
       if :: !chunk && WITH(VOIDING) -> store(fresh, 0, VOID) :: else fi;
       fresh = 0;
       if :: chunk -> break :: else fi
    od
}

#define EVENT (2 * hits[_pid] + _pid - 2)

inline commit()
{
    store(chunk, at, 2 * EVENT + size - 1);
    committed = committed | 1 << EVENT
}

proctype writer()
{
    byte chunk, at, size, fresh, next;
    atomic {
        do
        :: turn == _pid;
           if :: size = 1 :: size = 2 fi;
           add();
           if :: IS_FULL -> reserve_slowly() :: else fi;
           if
           :: chunk && size == 1 -> commit()
           :: chunk && size == 2 ->
              if :: WITH(MARKING) -> store(chunk, at, MARKER) :: else fi;
              if
              :: WITH(COMMIT_LAST) -> store(chunk, at + 1, PAYLOAD + EVENT); commit()
              :: else -> commit(); store(chunk, at + 1, PAYLOAD + EVENT)
              fi
           :: else
           fi;
           hits[_pid]--; chunk = 0; at = 0; size = 0; in_handler = false; turn = 0
        od
    }
}

/* ---- The collector ---- */

byte first, last, successors[CHUNKS_MAX + 1], uses[CHUNKS_MAX + 1], place;
#define HOLES 2
byte hole_chunk[HOLES], hole_at[HOLES], hole_end[HOLES];

inline admit()
{
    ACCESS;
    do /* The list is newest first. */
    :: announced ->
       successors[announced] = i; i = announced; announced = links[i];
       assert(!uses[i]); uses[i] = 1; links[i] = 0
    :: else -> break
    od;
    if :: first -> successors[last] = i :: else -> first = i fi;
    do :: i -> last = i; i = successors[i] :: else -> break od
}

inline release(cell)
{
    uses[cell]--;
    if
    :: !uses[cell] ->
       ACCESS;
       do
       :: WITH(ZEROING) && word < WORDS -> WORD(cell, word) = 0; word++
       :: else -> break
       od;
       word = 0; successors[cell] = 0;
       push(free, cell); is_free[cell] = true; free_list_changed()
    :: else
    fi
}

inline read_records(cell, from, limit)
{
    do
    :: from < limit ->
       ACCESS; word = WORD(cell, from);
       if
       :: !IS_WRITTEN(word) -> word = 0; break
       :: word == VOID -> assert(from == 0); from = limit
       :: else ->
          assert(word < PAYLOAD && !(collected >> word / 2 & 1));
          assert(word % 2 == 0 || WORD(cell, from + 1) == PAYLOAD + word / 2);
          collected = collected | 1 << word / 2;
          from = from + 1 + word % 2
       fi;
       word = 0
    :: else -> break
    od
}

inline read_holes()
{
    do
    :: i < HOLES && hole_chunk[i] ->
       if :: WITH(REVISITING) -> read_records(hole_chunk[i], hole_at[i], hole_end[i]) :: else fi;
       if
       :: hole_at[i] >= hole_end[i] || is_dead ->
          if :: WITH(HOLDING) -> release(hole_chunk[i]) :: else fi;
          hole_chunk[i] = 0; hole_at[i] = 0; hole_end[i] = 0
       :: else
       fi;
       i++
    :: i < HOLES && !hole_chunk[i] -> i++
    :: else -> i = 0; break
    od
}

inline first_written(cell, from, limit)
{
    do
    :: from < limit -> ACCESS; if :: WORD(cell, from) -> break :: else -> from++ fi
    :: else -> break
    od
}

inline find_written_successor()
{
    i = successors[first];
    do
    :: i && !goes_on ->
       if :: !WITH(VOID_LAST) -> ACCESS; found = (WORD(i, 0) == VOID -> room : 0) :: else fi;
       first_written(i, found, room);
       goes_on = found < room; found = 0;
       if :: goes_on && WITH(VOID_LAST) -> ACCESS; goes_on = WORD(i, 0) != VOID :: else fi;
       i = successors[i]
    :: else -> i = 0; break
    od
}

/* Leaves `end` 0 if nothing follows the place, so that it is no hole. */
inline find_hole_end()
{
    find_written_successor();
    ACCESS; is_marked = WORD(first, place) == MARKER;
    end = place + 1 + is_marked; found = end;
    first_written(first, found, room);
    if
    :: found >= room && !goes_on -> end = 0
    :: else ->
       if
       :: !is_marked && WITH(RESCANNING) -> first_written(first, end, found)
       :: !is_marked && !WITH(RESCANNING) -> end = found
       :: else
       fi
    fi;
    found = 0; goes_on = false; is_marked = false
}

inline step_over()
{
    i = hole_chunk[0] != 0;
    assert(!is_quiet && !hole_chunk[i]);
    hole_chunk[i] = first; hole_at[i] = place; hole_end[i] = (end < room -> end : room);
    uses[first] = uses[first] + WITH(HOLDING);
    place = end; i = 0
}

inline read_chunks()
{
    do
    :: first ->
       read_records(first, place, room);
       if
       :: place < room ->
          ACCESS; seen = WORD(first, place);
          find_hole_end();
          ACCESS; goes_on = IS_WRITTEN(seen) || WORD(first, place) != seen; seen = 0;
          if
          :: goes_on -> goes_on = false
          :: !goes_on && end -> step_over()
          :: !goes_on && !is_dead -> end = 0; break /* there is no hole, or it waits a little */
          :: !goes_on && !end && is_dead -> place = room
          fi
       :: else -> end = first; first = successors[first]; place = 0; release(end)
       fi;
       end = 0
    :: else -> break
    od
}

proctype collector()
{
    byte i, word, seen, found, end;
    bool is_quiet, goes_on, is_marked;
    atomic {
        do
        :: turn == _pid;
           is_quiet = !hits[THREAD] && !hits[HANDLER];
           if :: !WITH(DEATH_FIRST) -> admit(); ACCESS :: else fi;
           if :: is_dead = true :: skip fi;
           if :: WITH(DEATH_FIRST) -> admit() :: else fi;
           if :: !is_dead -> read_holes() :: else fi;
           read_chunks();
           if
           :: is_dead -> read_holes(); assert(collected == committed); break
           :: else -> assert(!is_quiet || (collected == committed && !hole_chunk[0] && !hole_chunk[1]))
           fi;
           turn = 0
        od
    }
}

init
{
    byte chunks;
    atomic {
        c_code {
            now.omit = atoi(getenv("OMIT"));
            now.room = atoi(getenv("ROOM"));
            now.hits[1] = atoi(getenv("THREAD_HITS"));
            now.hits[2] = atoi(getenv("HANDLER_HITS"));
            Pinit->chunks = atoi(getenv("CHUNKS"));
        };
        do
        :: chunks -> push(free, chunks); is_free[chunks] = true; chunks--
        :: else -> break
        od;
        run writer(); run writer(); run collector();
        do
        :: !turn && !is_dead && hits[THREAD] && !in_handler -> turn = THREAD
        :: !turn && !is_dead && hits[HANDLER] -> in_handler = true; turn = HANDLER
        :: !turn -> turn = COLLECTOR
        od
    }
}
