/* The host's side of runtime/control.h. */
#pragma once

/* Answers one request without waiting. After a failure the connection is of no more use. */
int requests_answer(int socket);
